// Form controls made from the API's own description of each option.

import { h } from "../dom.js";
import { humanised } from "../format.js";
import { field, select } from "../widgets.js";

function control(
  name,
  { type = [], enum: choices, minimum, maximum, exclusiveMinimum, exclusiveMaximum },
) {
  const is = (wanted) => [type].flat().includes(wanted);
  if (choices || is("boolean")) {
    return select([["", "default"], ...(choices?.filter(Boolean) ?? ["true", "false"])], "", {
      name,
    });
  }
  if (!is("integer") && !is("number")) return h("input", { name, autocomplete: "off" });
  const range = { min: minimum ?? exclusiveMinimum, max: maximum ?? exclusiveMaximum };
  return h("input", { name, type: "number", step: is("integer") ? 1 : "any", ...range });
}

/** The fields for some of a schema's properties, by name. */
export function optionFields({ properties }, names) {
  return new Map(
    names.map((name) => {
      const input = control(name, properties[name]);
      return [
        name,
        {
          input,
          element: field(humanised(name), input, properties[name].description),
          ...properties[name],
        },
      ];
    }),
  );
}

/** Hides the options that do not apply to the learner and the pruning chosen. */
export function showApplicable(options) {
  const [algorithm, pruning] = [options.get("algorithm"), options.get("pruning")];
  const allows = (names, chosen) => !names || !chosen || names.includes(chosen);
  const learner = algorithm.input.value || algorithm.enum[0];
  const method = allows(pruning["x-algorithms"], learner) && pruning.input.value;
  for (const option of options.values()) {
    const applies = allows(option["x-algorithms"], learner) && allows(option["x-prunings"], method);
    option.element.hidden = option.input.disabled = !applies;
  }
}

export const valuesOf = (options) =>
  Object.fromEntries(
    [...options]
      .filter(([, { input }]) => !input.disabled)
      .map(([name, { input }]) => [name, input.value]),
  );

export const grid = (options, names = [...options.keys()]) =>
  h(
    "div.fields",
    names.map((name) => options.get(name).element),
  );
