const $ = (selector) => document.querySelector(selector);
const ROLES = {
  price: "Price", unit_price: "Price per unit of area", area: "Living area", date: "Date of sale",
  latitude: "Latitude", longitude: "Longitude", id: "Parcel or home id",
  address: "Address", description: "Description",
};
const MAIN_FIELDS = 8;
let options = {};

// Users' text only ever enters the page as text nodes, or as HTML that the server has escaped.
function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

async function send(path, body) {
  const isRaw = body instanceof File;
  const request = body === undefined ? {} : {
    method: "POST",
    body: isRaw ? body : JSON.stringify(body),
    headers: isRaw ? {} : { "Content-Type": "application/json" },
  };
  const response = await fetch(path, request);
  if (response.ok) return response;
  const { detail } = await response.json();
  throw new Error(Array.isArray(detail) ? detail.map((e) => `${e.loc.at(-1)}: ${e.msg}`).join("; ") : detail);
}

const call = async (path, body) => (await send(path, body)).json();

async function within(section, job) {
  $(`${section} .error`).textContent = "";
  $(section).classList.add("busy");
  try {
    await job();
  } catch (error) {
    $(`${section} .error`).textContent = error.message;
  } finally {
    $(section).classList.remove("busy");
  }
}

function choices(select, names, blank, chosen) {
  select.replaceChildren(new Option(blank, ""), ...names.map((name) => new Option(name, name)));
  select.value = chosen ?? "";
  return select;
}

function showResult(section, { html, figures }) {
  const result = $(`${section} .result`);
  const charts = make("div", { className: "charts" }, ...figures.map(() => make("div", { className: "chart" })));
  result.innerHTML = html;
  result.append(charts);
  figures.map(JSON.parse).forEach(({ data, layout }, place) =>
    Plotly.newPlot(charts.children[place], data, layout, { responsive: true, displayModeBar: false }));
}

function showReading(reading) {
  const { roles = {}, columns = [], lines = [], headers, error } = reading;
  options = reading.options;
  $("#reading").hidden = false;
  $("#reading .error").textContent = error ?? "";
  $("#fit").disabled = Boolean(error);
  $("#more").open ||= Boolean(error);
  $("#lines").replaceChildren(...lines.map((line) => make("p", {}, line)));
  $("#roles").replaceChildren(...Object.entries(ROLES).map(([role, title]) => {
    const blank = role === "date" && roles.year ? `from ${roles.year}` : "none";
    // An address that is put together from several columns has a name that is no header.
    const names = [...new Set([...headers, roles[role]])].filter(Boolean);
    return make("label", {}, title, choices(make("select", { name: role }), names, blank, roles[role] ?? options[role]));
  }));
  for (const name of ["date_order", "decimal", "columns", "crs"]) $("#corrections").elements[name].value = options[name] ?? "";
  const optional = columns.filter(({ use }) => use.startsWith("attribute") || use.startsWith("left out"));
  $("#columns").replaceChildren(...optional.map(({ column, type, use }) => {
    const box = make("input", { type: "checkbox", value: column, checked: use.startsWith("attribute") });
    return make("label", {}, box, ` ${column} `, make("small", {}, use === "attribute" ? type : use));
  }));
  const places = columns.filter(({ type }) => type === "text").map(({ column }) => column);
  choices($("#places [name=area]"), places, "from the coordinates");
  choices($("#places [name=building]"), places, "none");
  $("#places").hidden = Boolean(error);
}

async function correct({ target }) {
  const without = (names = [], name) => names.filter((other) => other !== name);
  const next = { ...options };
  if (target.type === "checkbox") {
    next.keep = without(next.keep, target.value).concat(target.checked ? target.value : []);
    next.ignore = without(next.ignore, target.value).concat(target.checked ? [] : target.value);
  } else {
    const before = target.dataset.before;
    next[target.name] = target.value || undefined;
    next.ignore = without(next.ignore, target.value);
    if (target.name in ROLES && !target.value && before) next.ignore.push(before);
    if (target.name === "unit_price" && target.value) next.price = undefined;
  }
  await replaceReading(await call("/app/corrections", next));
}

async function replaceReading(reading) {
  $("#results").hidden = $("#progress").hidden = true;
  showFields((await call("/app/state")).fields);
  showReading(reading);
}

function showFields(fields) {
  $("#home").hidden = $("#many").hidden = !fields;
  for (const result of document.querySelectorAll(".result")) result.replaceChildren();
  const inputs = (fields ?? []).map(({ name, example, choices: labels }) => {
    const input = labels.length
      ? choices(make("select", { name }), labels, "not known", example)
      : make("input", { name, value: example ?? "" });
    return make("label", {}, name, input);
  });
  $("#main-fields").replaceChildren(...inputs.slice(0, MAIN_FIELDS));
  $("#other-fields").replaceChildren(...inputs.slice(MAIN_FIELDS));
  $("#home details").hidden = inputs.length <= MAIN_FIELDS;
}

async function follow() {
  const status = await call("/app/status");
  $("#progress").hidden = status.state !== "running";
  if (status.state === "running") {
    $("#progress progress").value = status.done;
    $("#progress span").textContent = status.step;
    setTimeout(follow, 400);
  } else if (status.state === "failed") {
    $("#reading .error").textContent = status.error;
  } else if (status.state === "done") {
    $("#results ul").replaceChildren(...status.findings.map((finding) => make("li", {}, finding)));
    $("#results").hidden = false;
    showFields((await call("/app/state")).fields);
  }
}

function upload(query, body) {
  return within("#upload", async () => replaceReading(await call(`/app/sales?${new URLSearchParams(query)}`, body)));
}

function home() {
  // An empty field is not known, which a blank cell need not mean.
  const cells = [...document.querySelectorAll("#home [name]")].filter(({ value }) => value).map(({ name, value }) => [name, value]);
  if (!cells.length) throw new Error("Fill in at least one fact about the home.");
  return { homes: [Object.fromEntries(cells)] };
}

function onSubmit(section, job) {
  $(section).addEventListener("submit", (event) => {
    event.preventDefault();
    within(section, job);
  });
}

$("#sales").onchange = ({ target: { files: [file] } }) => file && upload({ name: file.name }, file);
$("#demo").onclick = () => upload({ name: "the Ames sample", demo: true }, {});
$("#drop").ondragover = (event) => { event.preventDefault(); $("#drop").classList.add("over"); };
$("#drop").ondragleave = () => $("#drop").classList.remove("over");
$("#drop").ondrop = (event) => {
  event.preventDefault();
  $("#drop").classList.remove("over");
  const [file] = event.dataTransfer.files;
  if (file) upload({ name: file.name }, file);
};
$("#corrections").addEventListener("focusin", ({ target }) => { target.dataset.before = target.value; });
$("#corrections").onchange = (event) => within("#reading", () => correct(event));
$("#corrections").onsubmit = (event) => event.preventDefault();
$("#fit").onclick = () => within("#reading", async () => { await call("/app/fit", {}); await follow(); });
onSubmit("#home", async () => showResult("#home", await call("/app/home", home())));
$("#print").onclick = () => within("#home", async () => {
  const href = URL.createObjectURL(await (await send("/app/page", home())).blob());
  make("a", { href, download: "home.html" }).click();
});
$("#homes").onchange = ({ target: { files: [file] } }) => file && within("#many", async () => {
  showResult("#many", await call("/app/homes", file));
  $("#many a").hidden = false;
});
onSubmit("#places", async () => {
  const form = Object.fromEntries(new FormData($("#places form")));
  const want = form.want.split(";").filter((wish) => wish.trim());
  const levels = [form.area, form.building].filter(Boolean);
  showResult("#places", await call("/app/places", { budget: form.budget || null, want, levels }));
});

within("#upload", async () => {
  const { reading, fields } = await call("/app/state");
  showFields(fields);
  if (reading) showReading(reading);
  await follow();
});
