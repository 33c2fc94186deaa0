const charts = [...document.querySelectorAll(".chart")];
for (const chart of charts) {
  const figure = JSON.parse(chart.dataset.figure);
  chart.removeAttribute("data-figure");
  const config = { responsive: true, displayModeBar: false };
  Plotly.newPlot(chart, figure.data, figure.layout, config);
}
// Paper is narrower than a screen, and plotly does not notice by itself.
matchMedia("print").addEventListener("change", () => {
  for (const chart of charts) Plotly.relayout(chart, { width: chart.clientWidth });
});
