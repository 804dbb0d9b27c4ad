// Results as a file and on paper.

// The rule of the predict command's CSV: a spreadsheet that opens it runs no formula.
const FORMULA = /^(\s*[=+\-@]|\t)/;
const HARMLESS = /^([+-]+|[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)$/;

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = value.replace(/\r\n?/g, "\n");
  const safe = FORMULA.test(text) && !HARMLESS.test(text) ? `'${text}` : text;
  return /[",;\t\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function saveCsv(items, { model }, noun, extras) {
  const missing = model.blocks.length ? ["missing"] : [];
  const columns = Object.entries(targetOf(model).columns(model.target));
  const header = ["id", "prediction", ...columns.map(([name]) => name), ...extras, "status", ...missing, "reason", "version", "warnings"];
  const rows = items.map(({ result, request }) => [
    result.id,
    result.prediction,
    ...columns.map(([, of]) => of(result)),
    ...extras.map((name) => result[name]),
    result.status,
    ...missing.map(() => result.missing?.join(" ")),
    result.reason,
    model.model.version,
    request?.warnings?.join(" "),
  ]);
  const lines = [header, ...rows].map((row) => `${row.map(csvCell).join(",")}\r\n`);
  // Without the byte order mark, Excel reads UTF-8 in the local code page.
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  html("a", { href, download: `${model.model.name}-${noun}-results.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// The style sheet leaves out what is not wanted. The browser's own Print gives the lists, if there are any.
function printOne() {
  document.body.classList.add("one");
  window.print();
}
function printAll() {
  document.body.classList.remove("one");
  window.print();
}
window.addEventListener("beforeprint", () => document.querySelectorAll("body:not(.one) #many details").forEach((each) => (each.open = true)));
window.addEventListener("afterprint", () => document.body.classList.remove("one"));
