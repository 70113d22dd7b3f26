import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text as readAll } from "node:stream/consumers";
import { rgPath } from "@vscode/ripgrep";

/** @typedef {{ path: string, line: number, text: string }} Match */

/**
 * Finds the first lines that hold a text, in the files below the working folder.
 *
 * @param {string} text
 * @param {number} limit
 * @returns {Promise<Match[]>}
 */
export async function search(text, limit) {
  const args = ["--no-config", "--json", "--sort=path", "--fixed-strings", "--regexp", text];
  const ripgrep = spawn(rgPath, args, { stdio: ["ignore", "pipe", "pipe"] });
  const [matches, complaint, [status]] = await Promise.all([
    readMatches(ripgrep.stdout, limit),
    readAll(ripgrep.stderr),
    once(ripgrep, "exit"),
  ]);
  const noMatch = 1;
  if (matches.length === 0 && status > noMatch && complaint) throw new Error(complaint.trim());
  return matches;
}

/**
 * @param {import("node:stream").Readable} output
 * @param {number} limit
 * @returns {Promise<Match[]>}
 */
async function readMatches(output, limit) {
  const matches = [];
  for await (const line of createInterface({ input: output })) {
    const { type, data } = JSON.parse(line);
    // ripgrep gives no text for names and lines that are not UTF-8.
    if (type !== "match" || !data.path.text || !data.lines.text) continue;
    matches.push({ path: data.path.text, line: data.line_number, text: data.lines.text.trimEnd() });
    if (matches.length === limit) break;
  }
  output.destroy(); // ripgrep stops when its output closes
  return matches;
}
