#!/usr/bin/env node
import { agentMethods } from "./agent.js";
import { loadConfig } from "./config.js";
import { serve } from "./rpc.js";

const USAGE = `usage: acme-agent CONFIG

Serves newline-delimited JSON-RPC on stdin and stdout.
CONFIG is a JSON file. ACME_AGENT_CONFIG, when set, names it instead.`;

/** @returns {Promise<number>} the exit status */
async function main() {
  const configFile = process.env.ACME_AGENT_CONFIG || process.argv[2];
  if (!configFile || configFile.startsWith("-")) {
    console.error(USAGE);
    return 2;
  }
  try {
    await serve(agentMethods(loadConfig(configFile)), process.stdin, process.stdout);
    return 0;
  } catch (error) {
    console.error(`acme-agent: ${error instanceof Error ? error.message : error}`);
    return 1;
  }
}

process.exitCode = await main();
