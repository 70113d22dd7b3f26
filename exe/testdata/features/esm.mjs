#!/usr/bin/env node
const imported = await import("./lib/imported.mjs");
await new Promise((resolve) => setTimeout(resolve, 1));
console.log(import.meta.main, imported.isMain, import.meta.filename === process.argv[1], process.argv.slice(2));
