// How each target's answers are shown, by the type of the model's rule.
//
// `columns` are those of the CSV, `listed` the title and the cell of a list's one figure, and `steps` and
// `shades` say what the colours of an explanation mean.

const targetOf = (model) => TARGETS[model.target.type];
const isFamiliar = (noun) => `“ok” means that no check found this ${noun} unlike training`;

const OF_PROBABILITIES = {
  columns: ({ classes }) => Object.fromEntries(classes.map((name) => [`p_${name}`, ({ probabilities }) => probabilities?.[name]])),
  listed: () => ["Its probability", ({ prediction, probabilities }) => percent(probabilities[prediction])],
  verdict: ({ prediction }, model) => className(model, prediction),
  chart: ({ probabilities }, model, rule) => probabilityChart(probabilities, model, rule),
};

// What is explained is one quantity, and no class.
const OF_A_QUANTITY = {
  steps: ({ explained_class }) => `orange raises the ${explained_class}, and blue lowers it.`,
  shades: (quantity) => `orange parts raise the ${quantity} and blue ones lower it.`,
};

const CLASSES = {
  ...OF_PROBABILITIES,
  headline: ["auc", "AUC"],
  // Of two classes, one's probability, so that rows can be compared.
  listed: (model, { classes }) =>
    classes.length === 2
      ? [`Probability of ${quoted(model, classes[1])}`, ({ probabilities }) => percent(probabilities[classes[1]])]
      : OF_PROBABILITIES.listed(),
  sentence: sideOf,
  meanings: CLASS_MEANINGS,
  legend: { ok: "No check objects, and no other class scores like its true cases. The call can still be wrong." },
  steps: ({ explained_class, scale }, model) => `orange moves the score towards ${quoted(model, explained_class)}, blue away. Scale: ${scale}.`,
  shades: (name, model) => `orange parts speak for ${quoted(model, name)} and blue ones against.`,
};

const GRADES = {
  ...OF_PROBABILITIES,
  ...OF_A_QUANTITY,
  headline: ["c_index", "C-index"],
  listed: (model) => ["Not ruled out", ({ low, high }) => [...new Set([low, high])].map((name) => className(model, name)).join(" to ")],
  sentence: () => "This is the median grade: the highest that is at least as likely to be reached as not.",
  meanings: {
    ok: ({ prediction, probabilities }, model, { noun }) =>
      `${isFamiliar(noun)}, and that its range holds one grade. The model still gives the others ${percent(1 - probabilities[prediction])}.`,
    uncertain: ({ low, high }, model) => `The model cannot rule out any grade from ${quoted(model, low)} to ${quoted(model, high)}. Treat the call as open.`,
  },
  steps: (result, model) => `${OF_A_QUANTITY.steps(result)} The grades count from 0 for ${quoted(model, model.classes[0])} to ${model.classes.length - 1} for ${quoted(model, model.classes.at(-1))}.`,
};

// As many decimals as give the interval's reach two digits.
const placesOf = ({ reach }) => Math.min(Math.max(1 - Math.floor(Math.log10(reach)), 0), 20);
const amount = (value, rule) => `${fixed(value, placesOf(rule))} ${rule.unit}`.trim();
const span = ({ low, high }, rule) => `${fixed(low, placesOf(rule))} to ${amount(high, rule)}`;
const intervalName = ({ coverage }) => `${digits(100 * coverage)}% interval`;

const NUMBER = {
  ...OF_A_QUANTITY,
  headline: ["r2", "R²"],
  columns: () => ({ low: ({ low }) => low, high: ({ high }) => high }),
  listed: (model, rule) => [intervalName(rule), (result) => span(result, rule)],
  verdict: ({ prediction }, model, rule) => amount(prediction, rule),
  sentence: (result, model, rule) => [`The predicted “${rule.name}”. Its ${intervalName(rule)} is `, html("b", { id: "interval" }, span(result, rule)), "."],
  meanings: {
    ok: (result, model, { noun, coverage }) => `${isFamiliar(noun)}. The true value lies outside the interval for about ${digits(100 * (1 - coverage))} in 100 ${plural(noun)}.`,
  },
  chart: () => null,
  places: (rule) => placesOf(rule) + 1,
};

const horizonName = ({ class_titles }, horizon) => class_titles[horizon] ?? `time ${horizon}`;

const TIME = {
  ...OF_A_QUANTITY,
  headline: ["c_index", "C-index"],
  columns: ({ horizons }) => Object.fromEntries(horizons.map((horizon) => [`risk_${horizon}`, ({ risks }) => risks?.[horizon]])),
  listed: (model, { horizons }) => [`Risk by ${horizonName(model, horizons.at(-1))}`, ({ risks }) => percent(risks[horizons.at(-1)])],
  verdict: ({ prediction }) => prediction,
  sentence: ({ risks }, model, { horizons, form }) =>
    `The risk of the event (“${form.event}”) by ${horizonName(model, horizons.at(-1))} is ${percent(risks[horizons.at(-1)])}.`,
  meanings: {
    ok: (result, model, { noun }) => `${isFamiliar(noun)}. A risk is the share of such patients who have the event, and does not say who will.`,
  },
  chart({ risks }, model, { horizons, cuts }) {
    const rows = horizons.flatMap((horizon) => {
      const marks = horizon === horizons.at(-1) && cuts.map((cut) => bar("mark", 100 * cut));
      return barRow(`By ${horizonName(model, horizon)}`, html("span", { class: "track" }, bar("share", 0, 100 * risks[horizon]), marks), percent(risks[horizon]));
    });
    const groups = cuts.length === 1 ? `High risk starts at ${percent(cuts[0])} (the mark).` : `Intermediate risk starts at ${percent(cuts[0])}, and high risk at ${percent(cuts[1])} (the marks).`;
    return figure("risks", html("div", { class: "bars" }, rows), `Calibrated risks. ${groups}`);
  },
};

const TARGETS = { classes: CLASSES, ordered: GRADES, number: NUMBER, time: TIME };
