// Numbers, dates and figures as people read them.

const LOCALE = "en";
const significant = new Intl.NumberFormat(LOCALE, { maximumSignificantDigits: 4 });
const whole = new Intl.NumberFormat(LOCALE, { maximumFractionDigits: 0 });
const full = new Intl.NumberFormat(LOCALE, { maximumSignificantDigits: 12, useGrouping: "min2" });
const short = new Intl.NumberFormat(LOCALE, { notation: "compact", maximumSignificantDigits: 4 });

const isExtreme = (value) => value !== 0 && (Math.abs(value) < 1e-4 || Math.abs(value) >= 1e15);

export function number(value) {
  if (value == null) return "–";
  if (isExtreme(value)) return value.toExponential(2);
  return (Math.abs(value) >= 1000 ? whole : significant).format(value);
}

export const precise = (value) =>
  isExtreme(value) ? String(Number(value.toPrecision(12))) : full.format(value);
export const compact = (value) =>
  isExtreme(value) || Math.abs(value) < 1e4 ? number(value) : short.format(value);
export const percent = (share) => (share == null ? "–" : `${Number((share * 100).toFixed(1))}%`);
export const signed = (value, write = number) => (value < 0 ? "−" : "+") + write(Math.abs(value));
export const count = (amount, one, many = `${one}s`) =>
  `${number(amount)} ${amount === 1 ? one : many}`;
export const moment = (iso) =>
  new Date(iso).toLocaleString(LOCALE, { dateStyle: "medium", timeStyle: "short" });
export const humanised = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

export const hasTimes = ({ range }) => range?.some((end) => end % 86400);

/** A threshold or bound of a feature; the document counts dates in seconds since 1970. */
export function quantity(feature, value) {
  const date = new Date(value * 1000);
  if (feature.type !== "date" || Number.isNaN(date.getTime())) return precise(value);
  const [day, time] = date.toISOString().split("T");
  return hasTimes(feature) ? `${day} ${time.slice(0, 8)}` : day;
}

const ratio = (value) => (value == null ? "–" : value.toFixed(3));

/** For each task, its figures in order of interest, as [name in the API, title, how to write it]. */
export const METRICS = {
  regression: [
    ["correlation", "Correlation r", ratio],
    ["rmse", "RMSE", number],
    ["mae", "Mean absolute error", number],
    ["r2", "R²", ratio],
    ["spearman", "Rank correlation", ratio],
    ["bias", "Bias", (bias, { rmse }) => number(Math.abs(bias) < rmse * 1e-9 ? 0 : bias)],
  ],
  classification: [
    ["accuracy", "Accuracy", percent],
    ["roc_auc", "ROC AUC", ratio],
    ["brier", "Brier score", ratio],
    ["correlation", "Matthews correlation", ratio],
    ["balanced_accuracy", "Balanced accuracy", percent],
    ["log_loss", "Log loss", ratio],
  ],
};
