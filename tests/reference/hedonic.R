# Writes hedonic.json from the bundled Ames sales: Rscript tests/reference/hedonic.R
# Needs car, jsonlite, lavaan, mgcv and sandwich.
suppressMessages({library(car); library(lavaan); library(mgcv); library(sandwich)})
invisible(Sys.setlocale("LC_COLLATE", "C"))
ames <- read.csv("src/comparand/data/ames.csv.gz")
ames$Block <- paste(round(ames$Latitude * 300), round(ames$Longitude * 300))

linear <- function(formula, weights = NULL, shown = TRUE) {
  ames$w <- if (is.null(weights)) 1 else ames[[weights]]
  fit <- lm(as.formula(formula), ames, weights = w)
  s <- summary(fit)
  keep <- !grepl("^Block", names(coef(fit))) & (shown | names(coef(fit)) != "(Intercept)")
  error <- function(covariance) unname(sqrt(diag(covariance))[keep])
  new <- predict(fit, ames[c(5, 500), ], interval = "prediction", level = 0.9, weights = mean(ames$w))
  list(
    formula = formula, weights = weights, estimate = unname(coef(fit)[keep]),
    classical = error(vcov(fit)), hc3 = error(vcovHC(fit, "HC3")),
    cluster = error(vcovCL(fit, ames$Neighborhood, "HC1")), p = unname(coef(s)[keep, 4]),
    r2 = s$r.squared, adj_r2 = s$adj.r.squared, aic = AIC(fit), f = unname(s$fstatistic[1]),
    predicted = unname(new)
  )
}
# HC3 is undefined for a level with one sale.
alone <- ave(ames$Lot_Area, ames$Block, FUN = length) == 1
ames$Block[alone] <- "other"
plain <- "log(Sale_Price) ~ log(Gr_Liv_Area) + Year_Built + Bldg_Type + Garage_Cars + Latitude"
models <- list(
  linear(plain),
  linear("Sale_Price ~ Gr_Liv_Area * Bldg_Type + Fireplaces + Gr_Liv_Area:Fireplaces"),
  linear("log(Sale_Price) ~ Garage_Finish * Paved_Drive + sqrt(Lot_Area)", "TotRms_AbvGrd"),
  linear("Sale_Price ~ 0 + Bldg_Type + Gr_Liv_Area"),
  linear("log(Sale_Price) ~ log(Gr_Liv_Area) + Bldg_Type + Block", shown = FALSE)
)

fit <- lm(as.formula(plain), ames)
pdf(NULL)
checks <- list(
  formula = plain, ncv_p = ncvTest(fit)$p, power = unname(spreadLevelPlot(fit)$PowerTransformation),
  vif = unname(vif(fit)[, 1]), f = Anova(fit)$`F value`[1:5]
)

wide <- paste(
  "log(Sale_Price) ~ log(Gr_Liv_Area) + Lot_Frontage + Lot_Shape + Land_Slope + Alley + Fence +",
  "Year_Built + Mas_Vnr_Area + Bsmt_Half_Bath + Half_Bath + Full_Bath + Open_Porch_SF + Misc_Val +",
  "Three_season_porch + Pool_Area + Lot_Config + Longitude + Half_Bath:Fence + Year_Built:Full_Bath"
)
chosen <- step(lm(as.formula(wide), ames), direction = "both", trace = 0)
selection <- list(formula = wide, terms = attr(terms(chosen), "term.labels"), aic = AIC(chosen))

ames$Neighborhood <- factor(ames$Neighborhood)
ames$Block <- factor(ames$Block)
additive <- function(terms, method) {
  formula <- paste("log(Sale_Price) ~", terms)
  fit <- gam(as.formula(formula), data = ames, method = method)
  list(
    formula = formula, method = method, score = unname(fit$gcv.ubre), edf = sum(fit$edf),
    fitted = round(unname(fitted(fit))[seq(1, nrow(ames), 20)], 6)
  )
}
smooths <- c(
  "s(Gr_Liv_Area) + s(Year_Built) + Bldg_Type", "s(Longitude, Latitude) + log(Gr_Liv_Area)",
  "s(Neighborhood, bs = 're') + log(Gr_Liv_Area)", "s(Block, bs = 're') + log(Gr_Liv_Area)"
)
gams <- c(lapply(smooths, additive, "GCV.Cp"), lapply(smooths, additive, "REML"))

row <- seq_len(nrow(ames)) - 1
holed <- data.frame(
  y = log(ames$Sale_Price), area = ifelse(row %% 4 == 0, NA, log(ames$Gr_Liv_Area)),
  built = ifelse(row %% 3 == 0 & ames$Garage_Cars < 3, NA, ames$Year_Built / 100), cars = ames$Garage_Cars
)
filled <- function(se) {
  fit <- sem("y ~ area + built + cars", holed, missing = "ml", fixed.x = FALSE, se = se)
  parameterEstimates(fit)[1:3, c("est", "se")]
}
em <- list(classical = filled("standard"), sandwich = filled("robust.huber.white"))

found <- list(models = models, checks = checks, selection = selection, gams = gams, em = as.list(em))
writeLines(jsonlite::toJSON(found, digits = NA, auto_unbox = TRUE, null = "null"), "tests/reference/hedonic.json")
