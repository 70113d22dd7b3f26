// The harness links its own packages into its home folder, with junctions, which Wine cannot make.
// Preloaded, this skips the links, and resolves what they would have given from the entry script instead.
const fs = require("node:fs");
const { registerHooks, syncBuiltinESMExports } = require("node:module");
const { pathToFileURL } = require("node:url");

fs.symlinkSync = () => {};
syncBuiltinESMExports();

registerHooks({
  resolve(specifier, context, next) {
    try {
      return next(specifier, context);
    } catch {
      return next(specifier, { ...context, parentURL: pathToFileURL(process.argv[1]).href });
    }
  },
});
