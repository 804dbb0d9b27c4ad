// Charts. Bars are HTML, so that their names wrap and keep their size on a phone and on paper.

const MOST_BARS = 12;

const total = (values) => values.reduce((sum, value) => sum + value, 0);
const extent = (values) => [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
const linear = ([low, high], from, to) => (value) => from + ((value - low) / (high - low || 1)) * (to - from);
const label = (x, y, text, anchor = "start", style = "") =>
  svg("text", { x, y, "text-anchor": anchor, class: style }, text);
const rule = (x1, y1, x2, y2) => svg("line", { x1, y1, x2, y2, class: "rule" });
const figure = (id, picture, caption) => html("figure", { id }, picture, html("figcaption", {}, caption));
const barRow = (name, track, value) => [html("span", {}, name), track, html("span", { class: "number" }, value)];

// Between two percentages of its track. The page's policy forbids style attributes.
function bar(style, ...ends) {
  const [left, right] = extent(ends);
  const node = html("i", { class: style });
  Object.assign(node.style, { left: `${left}%`, width: `${right - left}%` });
  return node;
}

function probabilityChart(probabilities, model, { threshold = null, noun }) {
  const rows = model.classes.flatMap((name, at) => {
    const mark = threshold !== null && at === 1 && bar("mark", 100 * threshold);
    const track = html("span", { class: "track" }, bar("share", 0, 100 * probabilities[name]), mark);
    return barRow(className(model, name), track, percent(probabilities[name]));
  });
  let caption = "Calibrated probabilities.";
  if (threshold !== null) caption += ` The ${noun} is called ${quoted(model, model.classes[1])} from ${percent(threshold)} upwards (the mark).`;
  return figure("probabilities", html("div", { class: "bars" }, rows), caption);
}

const byStrength = (contributions) => Object.entries(contributions).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));

// From the base value to the model's score, one feature a step.
function waterfall(result, model, describe, remark) {
  const ranked = byStrength(result.contributions).filter(([, value]) => value !== 0);
  const steps = ranked.slice(0, MOST_BARS).map(([name, value]) => [describe(name), value]);
  const rest = ranked.slice(MOST_BARS).map(([, value]) => value);
  if (rest.length) steps.push([`${whole(rest.length)} more`, total(rest)]);
  const levels = [result.base_value];
  for (const [, value] of steps) levels.push(levels.at(-1) + value);
  const x = linear(extent(levels), 0, 100);
  const [target, places] = [targetOf(model), targetOf(model).places?.(model.target) ?? 3];
  const lane = (...marks) => html("span", { class: "lane" }, marks);
  const level = (name, value) => barRow(html("b", {}, name), lane(bar("level", x(value))), html("b", {}, fixed(value, places)));
  const rows = steps.flatMap(([text, value], row) =>
    barRow(wrappable(text), lane(bar(value > 0 ? "up" : "down", x(levels[row]), x(levels[row + 1]))), signed(value, places)),
  );
  const caption = `SHAP values: ${target.steps(result, model)} ${remark}`;
  return figure("waterfall", html("div", { class: "bars" }, level("Base value", levels[0]), rows, level("Score", levels.at(-1))), caption);
}

// The spectrum, shaded by the contributions of the features that read each part of it.
function spectrumChart({ spectrum: { wavenumbers, intensities, positions }, contributions, explained_class }, model, width, isPooled) {
  const [low, high] = extent(wavenumbers);
  const x = linear([low, high], 16, width - 16);
  const y = linear(extent(intensities), 185, 22);
  const columns = new Map(); // by 5 units of width, so that single points and bands are drawn alike
  for (const [name, places] of Object.entries(positions)) {
    for (const place of places) {
      const key = Math.floor(x(place) / 5);
      const column = columns.get(key) ?? { value: 0, place, most: 0 };
      const share = contributions[name] / places.length;
      if (Math.abs(share) > column.most) Object.assign(column, { place, most: Math.abs(share) });
      column.value += share;
      columns.set(key, column);
    }
  }
  const ranked = [...columns].sort((a, b) => Math.abs(b[1].value) - Math.abs(a[1].value));
  const strongest = Math.abs(ranked[0]?.[1].value) || 1;
  const marks = ranked.map(([key, { value }]) => {
    const opacity = (0.75 * Math.abs(value)) / strongest;
    return svg("rect", { x: 5 * key, y: 18, width: 5, height: 172, opacity, class: value > 0 ? "up" : "down" });
  });
  const named = [];
  for (const [, { place, value }] of ranked.slice(0, 8)) {
    if (!value || named.some((other) => Math.abs(x(other) - x(place)) < 38)) continue;
    named.push(place);
    marks.push(label(x(place), 13, String(Math.round(place)), "middle", value > 0 ? "up" : "down"));
  }
  const step = extent(wavenumbers.slice(1).map((point, at) => point - wavenumbers[at]))[0];
  const isBreak = (at) => at === 0 || wavenumbers[at] - wavenumbers[at - 1] > 1.5 * step;
  const d = wavenumbers.map((point, at) => `${isBreak(at) ? "M" : "L"}${x(point).toFixed(1)} ${y(intensities[at]).toFixed(1)}`);
  marks.push(svg("path", { d: d.join(""), class: "trace" }), rule(x(low), 190, x(high), 190));
  const tick = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000].find((size) => (high - low) / size <= width / 65) ?? high - low;
  for (let at = Math.ceil(low / tick) * tick; at <= high; at += tick) {
    marks.push(rule(x(at), 190, x(at), 195), label(x(at), 209, String(at), "middle", "faint"));
  }
  marks.push(label(width / 2, 227, "wavenumber (cm⁻¹)", "middle", "faint"));
  let caption = `The ${isPooled ? "mean " : ""}spectrum as the model saw it. By their SHAP values, ${targetOf(model).shades(explained_class, model)}`;
  if (Object.values(positions).some((places) => places.length > 1)) caption += " A ratio's value is split between its bands.";
  return figure("spectrum", svg("svg", { viewBox: `0 0 ${width} 234`, role: "img", "aria-label": caption }, marks), caption);
}
