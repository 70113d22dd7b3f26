import { readFileSync } from "node:fs";

/**
 * @typedef {object} Config
 * @property {string} name what the agent calls itself
 * @property {number} maxMatches the most lines that one search returns
 */

/**
 * @param {string} file
 * @returns {Config}
 */
export function loadConfig(file) {
  let config;
  try {
    config = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (cause) {
    throw new Error(`cannot read the config ${file}: ${cause}`, { cause });
  }
  if (typeof config?.name !== "string" || !Number.isInteger(config.maxMatches) || config.maxMatches < 1) {
    throw new Error(`the config ${file} needs a "name" and a "maxMatches" of 1 or more`);
  }
  return config;
}
