// What came back: lists, one result, its picture and its explanation. An item is { result, request, row, members }.

const MOST_LEFT_OUT = 3; // whose reasons a unit's result gives

const pill = (status) => html("span", { class: `status ${status}` }, status);
const isRefused = ({ result }) => result.status === "refused";
const tally = (items) =>
  STATUSES.map((status) => [items.filter(({ result }) => result.status === status).length, status])
    .filter(([count]) => count)
    .map(([count, status]) => `${whole(count)} ${status}`)
    .join(", ");

function stamp({ model, time }, requests) {
  const ids = requests.map((request) => request?.request_id).filter(Boolean);
  const files = requests.flatMap((request) => request?.uploads ?? []);
  const source = files.length === 1 && ` From ${files[0].path}.`; // without which “row 8” names nobody
  const when = time.toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "long" });
  return html("p", { class: "stamp" }, `Scored by ${versionOf(model)}, on ${when}.`, source, ids.length > 0 && ` In the ledger: request ${ids.join(", ")}.`);
}

function showResults(batch) {
  const { model, samples, units, requests } = batch;
  const [refused, warnings] = [samples.filter(isRefused), new Set(requests.flatMap((request) => request.warnings ?? []))];
  const unpooled = model.unit ? samples.filter((item) => !isRefused(item) && !item.result.unit).length : 0;
  if (unpooled) {
    const noun = model.unit.name;
    warnings.add(`No ${noun} is named for ${counted(unpooled, "sample")}. The model's headline figures are for a whole ${noun}, and do not hold for a sample alone.`);
  }
  fill("warnings", [...warnings].map((text) => html("p", { class: "notice", role: "status" }, text)));
  const saving = [
    units.length > 0 && button(`Save ${plural(model.unit.name)} as CSV`, () => saveCsv(units, batch, model.unit.name, ["samples", "left_out"])),
    button(units.length ? "Save samples as CSV" : "Save as CSV", () => saveCsv(samples, batch, "sample", units.length ? ["unit"] : [])),
  ];
  const isMany = samples.length > 1;
  fill("actions", saving, isMany && button("Print all", printAll), unpooled > 0 && batch.uploads && !model.blocks.length && button("Say whose they are", batch.again), button("Clear results", forget));
  if (isMany) {
    fill(
      "many",
      refused.length > 0 && refusals(refused),
      units.length > 0 && list("units", units, batch, model.unit.name),
      list("samples", samples, batch, "sample"),
      legend([...units, ...samples], model),
      stamp(batch, requests),
    );
  }
  const first = units[0] ?? samples.find((item) => !isRefused(item)) ?? (isMany ? null : samples[0]);
  if (first) show(batch, first);
  part("result-title").scrollIntoView({ block: "nearest" });
}

function legend(items, model) {
  const met = Object.entries({ ...LEGEND, ...targetOf(model).legend }).filter(([status]) => items.some(({ result }) => result.status === status));
  return html("p", { class: "stamp legend" }, met.map(([status, text]) => html("span", {}, html("b", {}, `${status}: `), text)));
}

function refusals(items) {
  const lines = items.map(({ result: { id, reason } }) => html("li", {}, !reason.includes(id) && [html("b", {}, id), ": "], reason));
  return html("div", { id: "refused", class: "error" }, html("b", {}, `Not scored: ${whole(items.length)}`), html("ul", { tabindex: 0 }, lines));
}

function list(id, items, batch, noun) {
  const { model } = batch;
  const [target, rule] = [targetOf(model), ruleOf(model, Boolean(items[0].members))];
  const [title, figureOf] = target.listed(model, rule);
  const extra = items[0].members ? ["Samples", ({ samples }) => whole(samples ?? 0)] : batch.units.length > 0 && [capital(model.unit.name), ({ unit }) => unit];
  const titles = [capital(noun), extra && extra[0], "Prediction", title, "Status"];
  const rows = items.map((item) => {
    const { id, status, reason } = item.result;
    item.line = html(
      "tr",
      {},
      html("td", { class: "name" }, html("button", {}, wrappable(id))),
      extra && html("td", { class: "extra", "data-title": extra[0] }, extra[1](item.result)),
      html("td", {}, !isRefused(item) && target.verdict(item.result, model, rule)),
      html("td", { class: "number" }, !isRefused(item) && figureOf(item.result)),
      html("td", { class: "state" }, pill(status), status === "unfamiliar" && html("small", { class: "on-paper" }, reason)),
    );
    item.line.onclick = () => {
      show(batch, item);
      part("result").scrollIntoView({ block: "nearest" });
    };
    return item.line;
  });
  const head = html("tr", {}, titles.map((text, at) => text && html("th", { class: ["name", "extra", "", "number", "state"][at] }, text)));
  const table = html("div", { class: "rows" }, html("table", {}, html("thead", {}, head), html("tbody", {}, rows)));
  const summary = html("summary", {}, `${counted(items.length, noun)}: ${tally(items)}`);
  return html("details", id === "samples" && batch.units.length ? { id } : { id, open: "" }, summary, table);
}

function hideResult(batch) {
  batch?.shown?.line?.removeAttribute("aria-current");
  if (batch) batch.shown = null;
  for (const id of ["result", "explanation"]) fill(id);
}

function show(batch, item) {
  hideResult(batch);
  batch.shown = item;
  item.line?.setAttribute("aria-current", "true");
  const { model } = batch;
  const { result, request, members } = item;
  const rule = ruleOf(model, Boolean(members));
  const isNamed = result.identified !== false;
  const title = html("h3", { class: "who" }, isNamed ? `${capital(rule.noun)} ${result.id}` : request?.sample ? "The values entered" : result.id);
  const target = targetOf(model);
  const meaning = { ...MEANINGS, ...target.meanings }[result.status](result, model, rule);
  if (isRefused(item)) {
    const text = request?.sample ? meaning.replace(/^Sample 1, /, "") : meaning;
    return fill("result", title, html("p", { class: "error", role: "alert" }, html("b", {}, "Not scored. "), text));
  }
  const isDoubted = result.status === "unfamiliar";
  const picture = html("span");
  fill(
    "result",
    picture,
    title,
    html("p", { class: "verdict" }, html("strong", { class: isDoubted ? "doubted" : "" }, target.verdict(result, model, rule)), pill(result.status)),
    !isDoubted && html("p", {}, target.sentence(result, model, rule)),
    html("p", { id: "meaning", class: isDoubted ? "error" : "muted" }, meaning),
    members && html("p", {}, `From ${counted(result.samples, "sample")}.`, result.left_out > 0 && ` Left out as unfamiliar or refused: ${whole(result.left_out)}.`),
    result.missing && html("p", { id: "missing", class: "notice" }, `Scored without: ${listing(result.missing)}.`),
    members && leftOut(members),
    !members && result.unit && html("p", {}, `One sample of the ${model.unit.name} ${result.unit}, whose pooled answer is the one to use.`),
    html("div", { class: isDoubted ? "doubted" : "" }, target.chart(result, model, rule)),
    result.drivers && drivingTiles(item, model),
    request.sample && enteredValues(request.sample, model),
    stamp(batch, [request]),
    html("p", { class: "actions" }, button("Print this result", printOne)),
  );
  if (model.files.has_pictures && !members) draw(item, picture);
  explain(batch, item);
}

function drivingTiles({ result, members }, model) {
  const tiles = result.drivers.map((id) => {
    const [place, member] = [html("span"), members.find((each) => each.result.id === id)];
    if (member) draw(member, place);
    return html("div", {}, place, html("small", {}, wrappable(id)));
  });
  return figure("drivers", html("div", {}, tiles), `The tiles that did most for this ${model.unit.name}'s answer, the strongest first.`);
}

function leftOut(members) {
  const lines = members.filter(({ result }) => result.reason).map(({ result }) => html("span", {}, `${result.id}: ${result.reason}.`));
  return html("p", { class: "stamp legend" }, lines.slice(0, MOST_LEFT_OUT));
}

const enteredValues = (sample, { inputs }) =>
  html("p", { id: "entered", class: "on-paper stamp" }, html("b", {}, "Entered: "), inputs.filter(({ name }) => name in sample).map((input) => `${titleOf(input)} = ${sample[input.name] ?? "unknown"}`).join("; "));

// With keep_going every file gives a row or more, so as many rows as files are one each.
const hasFileARow = ({ uploads, results }) => uploads?.length === results.length;

async function draw({ result, request, row }, place) {
  const uploads = request.uploads ?? request.ofBlocks;
  const upload = hasFileARow(request) ? uploads[row] : uploads.find(({ path }) => result.id === path) ?? uploads.find(({ path }) => result.id.startsWith(`${path}_x`));
  if (!upload) return;
  try {
    const src = URL.createObjectURL(await ask("picture", formData([{ path: upload.path, file: upload.file }]), { sample: result.id }));
    place.replaceWith(Object.assign(html("img", { src, alt: "The tile, as it was measured" }), { onload: () => URL.revokeObjectURL(src) }));
  } catch (error) {
    place.replaceWith(html("small", {}, `No picture: ${error.message}`));
  }
}

// Only these rows are explained, and `of` keeps them from being recorded again. Where it can, the request
// holds only their files, with the rest of their unit, so that the server sees the unit as it was.
function askExplanation({ request, row, members }) {
  const { results, uploads } = request;
  const rows = members ? members.map((member) => member.row) : [row];
  const { unit } = results[rows[0]];
  const needed = unit ? [...results.keys()].filter((at) => folded(results[at].unit) === folded(unit)) : rows;
  const declared = uploads?.every((upload) => upload.unit) && uploads.filter((upload) => folded(upload.unit) === folded(unit));
  const files = hasFileARow(request) ? needed.map((at) => uploads[at]) : declared;
  const numbers = rows.map((at) => 1 + (files ? needed.indexOf(at) : at));
  return ask("explain", files ? formData(files, request.axis) : request.body, { keep_going: true, rows: numbers.join(), of: request.request_id });
}

const note = (...children) => fill("explanation", html("p", { class: "muted on-screen" }, children));

async function explain(batch, item) {
  const { model } = batch;
  if (!model.explains) return note("Explanations need the full install: run “aliquot serve” in the study's folder.");
  if (item.members?.length > model.limits.explained) {
    return note(`More than ${model.limits.explained} samples are not explained together. Choose one of them from the list.`);
  }
  note("Explaining… The first explanation takes a few seconds longer.");
  try {
    if (!item.explained && versionOf(await ask("health")) !== versionOf(model)) return batch.shown === item && offerAgain(batch);
    const answer = await (item.explained ??= askExplanation(item));
    if (batch.shown !== item) return;
    if (versionOf(answer) !== versionOf(model)) return offerAgain(batch);
    fill("explanation", html("h3", {}, "Why"), charts(item.members ? answer.units[0] : answer.results[0], model, Boolean(item.members)));
  } catch (error) {
    item.explained = null;
    if (batch.shown === item) note(`${error.message} `, button("Try again", () => explain(batch, item)));
  }
}

const offerAgain = (batch) => note("The server now has another version, which cannot explain this result. ", button("Score again", batch.again));

function charts(result, model, isPooled) {
  const inputs = new Map(model.inputs.map((input) => [input.name, input]));
  const given = new Map(Object.entries(result.given ?? {}));
  const describe = (name) => {
    if (!(name in result.values)) return name; // an embedding has no one value
    const value = given.has(name) ? given.get(name) : result.values[name];
    const scale = model.prepared_scale && !given.has(name) ? ` (${model.prepared_scale})` : "";
    const shown = value === null ? "unknown" : (inputs.get(name)?.levels?.[value] ?? measure(value, 4) + scale);
    return `${inputs.get(name)?.title ?? name} = ${shown.replace(/^-/, "−")}`;
  };
  const remarks = [
    isPooled && "Values are pooled over the samples.",
    model.prepared_scale && given.size > 0 && `Values are on the scale of your file; the model reads their ${model.prepared_scale}.`,
  ];
  const isPointwise = Object.keys(result.spectrum?.positions ?? {}).length > MOST_FIELDS; // no one point matters
  const width = Math.min(part("result").clientWidth, 680);
  return [result.spectrum && spectrumChart(result, model, width, isPooled), !isPointwise && waterfall(result, model, describe, present(remarks).join(" "))];
}
