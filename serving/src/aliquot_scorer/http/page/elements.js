"use strict";
// Elements. Text only ever enters as text nodes, so no name or label can become markup.

const present = (children) => children.flat(2).filter((child) => child != null && child !== false && child !== "");

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of present(children)) node.append(child);
  return node;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// A long name may wrap after these marks, and so need not be cut within a word.
const wrappable = (text) => text.split(/(?<=[_;/])/).flatMap((piece, at) => (at ? [html("wbr"), piece] : [piece]));

const part = (id) => document.getElementById(id);
const fill = (id, ...children) => part(id).replaceChildren(...present(children));
const button = (text, onclick, style = "plain") => Object.assign(html("button", { type: "button", class: style }, text), { onclick });

function onSubmit(form, act) {
  form.onsubmit = (event) => {
    event.preventDefault();
    act();
  };
}
