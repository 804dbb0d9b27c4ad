// The page's behaviour: describe the model, send samples, show what comes back.

const MOST_FIELDS = 100;
const MOST_ROWS = 1000;
const MOST_EXPLAINED = 100;
const AT_ONCE = 10; // up to so many samples are explained without being asked for
const MEANINGS = {
  ok: () => "The sample is like those of training, and only this class is plausible to the model.",
  uncertain: ({ prediction, probabilities }) => {
    const rivals = model.classes.filter((name, at) => name !== prediction && probabilities[name] >= model.cutoffs[at]);
    if (!rivals.length) return "The probability is lower than is usual for samples of this class.";
    const isAlways = rivals.some((name) => model.cutoffs[model.classes.indexOf(name)] === 0);
    const cause = isAlways ? " Training had too few patients of some classes to ever exclude them." : "";
    return `The model cannot exclude ${rivals.map((name) => `“${name}”`).join(", ")}.${cause}`;
  },
  unfamiliar: ({ reason }) => `Do not rely on this result: ${reason}.`,
};

const part = (id) => document.getElementById(id);
const pill = (status) => html("span", { class: `status ${status}` }, status);
let model; // as /model describes it
let current; // the latest submission; answers to earlier ones are dropped

async function ask(route, body) {
  const headers = part("key").value ? { "X-API-Key": part("key").value.trim() } : {};
  if (typeof body === "string") headers["Content-Type"] = "application/json";
  const response = await fetch(route, { method: body ? "POST" : "GET", headers, body }).catch(() => {
    throw new Error("The server does not answer, or the file cannot be read.");
  });
  part("unlock").hidden = response.status !== 401;
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function complain(error) {
  part("error").hidden = !error;
  part("error").textContent = error?.message ?? "";
}

async function describeModel() {
  const before = JSON.stringify(model?.inputs.map(({ name, levels }) => [name, levels]));
  model = await ask("model");
  const { auc, auc_low, auc_high, patients } = model.metrics;
  const facts = [`Version ${model.model.version}`];
  if (auc_high) facts.push(`AUC ${auc.toFixed(2)} (${auc_low.toFixed(2)} to ${auc_high.toFixed(2)})`);
  if (patients) facts.push(`${patients.toLocaleString("en")} patients`);
  document.title = part("name").textContent = model.model.name;
  part("headline").textContent = facts.join(" · ");
  part("simulated").hidden = !model.simulated;
  part("drop-title").textContent = model.files.invitation;
  part("drop-hint").textContent = model.files.formats;
  part("axis-field").hidden = !model.files.takes_axis;
  part("card").innerHTML = model.card_html; // the server renders it with raw HTML off
  part("card-panel").hidden = !model.card_html;
  part("form").hidden = !model.inputs.length || model.inputs.length > MOST_FIELDS;
  if (!part("form").hidden && before !== JSON.stringify(model.inputs.map(({ name, levels }) => [name, levels]))) {
    part("fields").replaceChildren(...model.inputs.map(field));
  }
  part("main").hidden = false;
}

function field({ name, title, levels, usual }) {
  const placeholder = usual ? usual.map((end) => digits(end)).join(" to ") : "";
  const control = levels
    ? html("select", {}, ["", ...levels].map((level) => html("option", { value: level }, level)))
    : html("input", { inputmode: "decimal", autocomplete: "off", placeholder });
  return html("label", {}, title ? `${title} (${name})` : name, control);
}

async function submit(body, files = []) {
  const submission = (current = { body, files });
  complain(null);
  for (const id of ["many", "result", "explanation"]) part(id).replaceChildren();
  part("waiting").textContent = "Scoring…";
  try {
    const answer = await ask("predict", body);
    if (answer.model.version !== model.model.version) await describeModel();
    if (submission !== current) return;
    Object.assign(submission, answer);
    part("waiting").textContent = "";
    if (answer.results.length > 1) listResults(submission);
    show(submission, 0);
  } catch (error) {
    if (submission !== current) return;
    part("waiting").textContent = "Nothing was scored.";
    complain(error);
    part("error").scrollIntoView({ block: "nearest" });
  }
}

function listResults(submission) {
  const { results } = submission;
  const counts = Object.keys(MEANINGS).map((status) => `${results.filter((each) => each.status === status).length} ${status}`);
  const rows = results.slice(0, MOST_ROWS).map(({ id, prediction, probabilities, status }, at) => {
    const cells = [html("button", {}, id), prediction, percent(probabilities[prediction]), pill(status)];
    const row = html("tr", {}, cells.map((cell) => html("td", {}, cell)));
    row.onclick = () => show(submission, at);
    return row;
  });
  const head = html("tr", {}, ["Sample", "Prediction", "Its probability", "Status"].map((text) => html("th", {}, text)));
  const cut = results.length > MOST_ROWS ? ` The first ${MOST_ROWS} are listed; the predict command gives all as CSV.` : "";
  part("many").replaceChildren(
    html("p", { class: "muted" }, `${results.length} samples: ${counts.join(", ")}.${cut}`),
    html("div", { class: "rows" }, html("table", {}, html("thead", {}, head), html("tbody", {}, rows))),
  );
}

function show(submission, at) {
  submission.at = at;
  const result = submission.results[at];
  part("many").querySelectorAll("tbody tr").forEach((row, each) => (row.ariaCurrent = each === at ? "true" : null));
  const probabilities = probabilityChart(result.probabilities, model);
  probabilities.classList.toggle("doubted", result.status === "unfamiliar");
  const file = submission.files.length === submission.results.length && submission.files[at];
  const picture = /^image\/(png|jpeg)$/.test(file?.type) && html("img", { src: URL.createObjectURL(file), alt: "The tile" });
  if (picture) picture.onload = () => URL.revokeObjectURL(picture.src);
  const sample = submission.files.length ? `Sample ${result.id}, scored` : "Scored";
  part("result").replaceChildren(
    picture || "",
    html("p", { class: "verdict" }, html("span", { class: "muted" }, "Prediction"), html("strong", {}, result.prediction), pill(result.status)),
    html("p", { class: result.status === "unfamiliar" ? "error" : "" }, MEANINGS[result.status](result)),
    html("small", {}, `${sample} by version ${submission.model.version}.`),
    probabilities,
  );
  part("result").scrollIntoView({ block: "nearest" });
  offerExplanation(submission);
}

function offerExplanation(submission) {
  const count = submission.results.length;
  if (!model.explains) return note("Explanations need the full install: run “aliquot serve” in the study's folder.");
  if (count > MOST_EXPLAINED) return note(`Send at most ${MOST_EXPLAINED} samples to have them explained.`);
  if (count <= AT_ONCE || submission.explained) return explain(submission);
  const form = html("form", {}, html("button", {}, `Explain these ${count} samples`));
  onSubmit(form, () => explain(submission));
  part("explanation").replaceChildren(form);
}

async function explain(submission) {
  note("Explaining… The first explanation takes a few seconds longer.");
  submission.explained ??= ask("explain", submission.body).catch((error) => ({ error }));
  const answer = await submission.explained;
  if (submission !== current) return;
  if (answer.error) return note(answer.error.message);
  if (answer.model.version !== submission.model.version) return submit(submission.body, submission.files);
  const result = answer.results[submission.at];
  const inputs = new Map(model.inputs.map((input) => [input.name, input]));
  const describe = (name) => {
    const value = result.values[name];
    const shown = value === null ? "unknown" : (inputs.get(name)?.levels?.[value] ?? digits(value, 4));
    return `${shortened(inputs.get(name)?.title ?? name, 22)} = ${shown}`;
  };
  const isPointwise = Object.keys(result.spectrum?.positions ?? {}).length > MOST_FIELDS; // no one point matters
  part("explanation").replaceChildren(
    html("h3", {}, "Why"),
    result.spectrum ? spectrumChart(result) : "",
    isPointwise ? "" : waterfall(result, describe),
  );
}

function note(text) {
  part("explanation").replaceChildren(html("p", { class: "muted" }, text));
}

function onSubmit(form, act) {
  form.onsubmit = (event) => {
    event.preventDefault();
    act();
  };
}

function upload(files) {
  if (!files.length) return;
  const body = new FormData();
  for (const file of files) body.append("file", file);
  for (const file of part("axis").files) body.append("axis", file);
  submit(body, files);
}

onSubmit(part("form"), () => {
  const controls = part("fields").querySelectorAll("input, select");
  const values = model.inputs.map(({ name }, at) => [name, controls[at].value.trim() || null]);
  submit(JSON.stringify({ samples: [Object.fromEntries(values)] }));
});
onSubmit(part("unlock"), () => describeModel().then(() => complain(null), complain));
part("files").onchange = ({ target }) => {
  upload([...target.files]);
  target.value = ""; // so that the same file, once mended, can be chosen again
};
part("axis").onchange = () => upload(current?.files ?? []);
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  if (event.target === part("axis")) return;
  event.preventDefault();
  upload([...event.dataTransfer.files]);
};
part("waiting").textContent = "No sample has been scored yet.";
describeModel().catch((error) => part("unlock").hidden && complain(error));
