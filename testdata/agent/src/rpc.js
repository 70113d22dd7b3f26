import { createInterface } from "node:readline";

/** @typedef {(method: string, params: object) => void} Notify */
/** @typedef {(params: Record<string, unknown>, notify: Notify) => object | Promise<object>} Method */

const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;
const METHOD_NOT_FOUND = -32601;
const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;

/** Thrown by a method whose caller is at fault. */
export class InvalidParams extends Error {}

/**
 * Answers JSON-RPC 2.0 requests, one a line and in order, until the input ends.
 *
 * @param {Record<string, Method>} methods
 * @param {NodeJS.ReadableStream} input
 * @param {NodeJS.WritableStream} output
 */
export async function serve(methods, input, output) {
  /** @param {object} message */
  const send = (message) => output.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  for await (const line of createInterface({ input, crlfDelay: Infinity })) {
    if (!line.trim()) continue;
    const reply = await answer(methods, line, (method, params) => send({ method, params }));
    // A request without an id is a notification, and gets no reply.
    if (reply.id !== undefined) send(reply);
  }
}

/**
 * @param {Record<string, Method>} methods
 * @param {string} line
 * @param {Notify} notify
 * @returns {Promise<{ id: unknown, result?: object, error?: { code: number, message: string } }>}
 */
async function answer(methods, line, notify) {
  let request;
  try {
    request = JSON.parse(line);
  } catch {
    return { id: null, error: { code: PARSE_ERROR, message: "the line is not JSON" } };
  }
  if (typeof request?.method !== "string") {
    return { id: request?.id ?? null, error: { code: INVALID_REQUEST, message: "the request has no method" } };
  }
  const { id, method, params } = request;
  if (!Object.hasOwn(methods, method)) {
    return { id, error: { code: METHOD_NOT_FOUND, message: `unknown method ${method}` } };
  }
  try {
    return { id, result: await methods[method](params ?? {}, notify) };
  } catch (error) {
    const code = error instanceof InvalidParams ? INVALID_PARAMS : INTERNAL_ERROR;
    return { id, error: { code, message: error instanceof Error ? error.message : String(error) } };
  }
}
