// Numbers and results in words.

const STATUSES = ["ok", "uncertain", "unfamiliar", "refused"];

const whole = (count) => count.toLocaleString("en");
const plural = (noun) => (/^[a-z]*[^s\W]$/.test(noun) ? `${noun}s` : `values of “${noun}”`);
const counted = (count, noun) => `${whole(count)} ${count === 1 ? noun : plural(noun)}`;
const listing = (names) => names.slice(0, 6).join(", ") + (names.length > 6 ? ` and ${whole(names.length - 6)} more` : "");
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const digits = (value, count = 3) => String(Number(value.toPrecision(count)));
const measure = (value, count) => (Math.abs(value) >= 1e7 ? value.toExponential(count - 1) : digits(value, count));
const fixed = (value, places) => value.toFixed(places).replace(/^-(?=[0.]+$)/, "").replace("-", "−");
const signed = (value, places) => (value < 0 ? "−" : "+") + Math.abs(value).toFixed(places);
const percent = (share) => (share < 0.001 ? "<0.1%" : share > 0.999 ? ">99.9%" : `${(100 * share).toFixed(1)}%`);
const versionOf = ({ model }) => `${model.name}, version ${model.version}`;

// A bundle of 0.1.0 has no titles.
const className = ({ class_titles }, name) =>
  Object.hasOwn(class_titles, name) ? class_titles[name] : /^\d+$/.test(name) ? `class ${name}` : name;
const quoted = (model, name) => `“${className(model, name)}”`;

// A unit has a rule of its own.
const ruleOf = (model, isUnit) => ({ ...(isUnit ? model.unit : model).target, noun: isUnit ? model.unit.name : "sample" });

// Which of two classes the model looks for, and why a call can go against the larger probability.
function sideOf({ prediction, probabilities }, model, { threshold }) {
  if (threshold === null) return null;
  const sought = model.classes[1];
  const isPositive = prediction === sought;
  const side = isPositive ? "reaches" : "is below";
  return `${isPositive ? "Positive" : "Negative"}: the model looks for ${quoted(model, sought)}. Its probability, ${percent(probabilities[sought])}, ${side} the threshold of ${percent(threshold)}.`;
}

const CLASS_MEANINGS = {
  ok({ prediction, probabilities }, model, { noun }) {
    const others = model.classes.filter((name) => name !== prediction);
    const [which, chance] = others.length === 1 ? Array(2).fill(quoted(model, others[0])) : ["each other class", "the other classes"];
    return (
      `“ok” means that no check found this ${noun} unlike training, and that it scores lower for ${which} than most true cases did. ` +
      `It does not promise that the call is right: the model still gives ${chance} ${percent(1 - probabilities[prediction])}.`
    );
  },
  uncertain({ prediction, probabilities }, model, { cutoffs }) {
    const rivals = model.classes.filter((name, at) => name !== prediction && probabilities[name] >= cutoffs[at]);
    if (!rivals.length) return `The probability is lower than in most true cases of ${quoted(model, prediction)}. Treat the call as open.`;
    const isAlways = rivals.some((name) => cutoffs[model.classes.indexOf(name)] === 0);
    const cause = isAlways ? "Training had too few patients of some classes to ever exclude them." : "True cases have scored like this.";
    return `The model cannot exclude ${rivals.map((name) => quoted(model, name)).join(", ")}. ${cause} Treat the call as open.`;
  },
};

// Of the statuses that mean the same for every target.
const MEANINGS = {
  unfamiliar: ({ reason }) => `Do not rely on this result: ${reason}.`,
  refused: ({ reason }) => reason,
};

const LEGEND = {
  ok: "No check objects. The answer can still be wrong.",
  uncertain: "The call is open.",
  unfamiliar: "Unlike training, or too few samples. Do not rely on it.",
};
