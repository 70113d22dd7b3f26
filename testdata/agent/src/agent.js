import { InvalidParams } from "./rpc.js";
import { search } from "./search.js";

/**
 * The agent has one rule in place of a language model, so it needs no network and no key:
 * "search TEXT" calls its tool, and any other prompt gets a greeting.
 *
 * @param {import("./config.js").Config} config
 * @returns {Record<string, import("./rpc.js").Method>}
 */
export function agentMethods(config) {
  return {
    initialize: () => ({
      name: config.name,
      tools: ["search"],
      node: process.versions.node,
      platform: `${process.platform}-${process.arch}`,
    }),

    async run({ prompt }, notify) {
      if (typeof prompt !== "string") throw new InvalidParams("prompt must be a string");
      const text = /^search\s+(\S.*)$/i.exec(prompt.trim())?.[1];
      if (!text) {
        return { finalResponse: `${config.name} heard "${prompt}". Say "search TEXT" to search the files.` };
      }
      notify("event", { type: "tool_call", tool: "search", text });
      const matches = await search(text, config.maxMatches);
      notify("event", { type: "tool_result", tool: "search", matches });
      const lines = matches.map((match) => `${match.path}:${match.line}: ${match.text}`);
      return { finalResponse: lines.join("\n") || `No file holds "${text}".` };
    },
  };
}
