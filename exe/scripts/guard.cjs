// Node looks for modules in every node_modules above a script. Where the app lies below a folder that users share,
// such as /tmp, the launcher preloads this file, so that only this user's modules and root's load from there.
// Written by nodewheel.
"use strict";

const fs = require("fs");
const Module = require("module");
const path = require("path");
const { fileURLToPath, pathToFileURL } = require("url");

const tree = path.dirname(__dirname);

/**
 * @param {string} file
 * @returns {fs.Stats | undefined} nothing for a file that is missing, or that Node's --permission hides
 */
function stateOf(file) {
  try {
    return fs.lstatSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

// In a user namespace, root's files show another owner: that of "/".
const trustedOwners = [0, process.geteuid?.(), stateOf("/")?.uid];

/**
 * @param {string} file
 * @returns {string[]} the folders above it, nearest first
 */
function foldersAbove(file) {
  const parent = path.dirname(file);
  return parent === file ? [] : [parent, ...foldersAbove(parent)];
}

/**
 * Reports whether a file or folder exists, and no other user can change it.
 * @param {string} file
 * @param {number} [excuse] a mode bit that makes it safe for others to write
 */
function isSafe(file, excuse = 0) {
  const state = stateOf(file);
  if (!state || !trustedOwners.includes(state.uid)) return false;
  if (state.isSymbolicLink()) return true;
  const hasPrivateGroup = state.gid === state.uid;
  return (state.mode & (hasPrivateGroup ? 0o002 : 0o022)) === 0 || (state.mode & excuse) !== 0;
}

/** `require` searches a list of folders, so the unsafe ones are left out and the search goes on. */
function guardRequire() {
  const above = new Set(foldersAbove(tree).map((folder) => path.join(folder, "node_modules")));
  const loader = /** @type {{ _findPath(request: string, paths?: string[] | null, ...rest: unknown[]): unknown }} */ (
    /** @type {unknown} */ (Module)
  );
  const findPath = loader._findPath;
  loader._findPath = function (request, paths, ...rest) {
    return findPath.call(this, request, paths?.filter((folder) => !above.has(folder) || isSafe(folder)), ...rest);
  };
}

/**
 * `import` has no such list, so its result is judged: the whole real path, since a planted link can lead anywhere.
 * @template {{ url: string }} Resolved
 * @param {string} specifier
 * @param {import("module").ResolveHookContext} context
 * @param {Resolved} resolved
 * @returns {Resolved}
 */
function judgeImport(specifier, { parentURL, conditions }, resolved) {
  const isOurs = (url = "") => url.startsWith("file:") && fileURLToPath(url).startsWith(tree + "/");
  const isName = !/^(\.{0,2}\/|[a-z]+:)/.test(specifier);
  const leavesTree = isName && resolved.url.startsWith("file:") && !isOurs(resolved.url) && isOurs(parentURL);
  if (!leavesTree || ![...conditions].includes("import")) return resolved;
  const file = fileURLToPath(resolved.url);
  const sticky = 0o1000;
  const unsafe = [file, ...foldersAbove(file)].find((part) => !isSafe(part, path.basename(part) === "node_modules" ? 0 : sticky));
  if (!unsafe) return resolved;
  const message = `Cannot find package '${specifier}' imported from ${parentURL} (another user can change ${unsafe})`;
  throw Object.assign(new Error(message), { code: "ERR_MODULE_NOT_FOUND" });
}

/**
 * The older kind of hook runs on a thread of its own, which loads this file again.
 * @type {import("module").ResolveHook}
 */
exports.resolve = async (specifier, context, next) => judgeImport(specifier, context, await next(specifier, context));

/** Node 22, and the earlier versions of 24, cannot mix the two kinds of hooks. So the guard uses the kind that the app does. */
function guardImport() {
  const { isMainThread, parentPort } = require("worker_threads");
  const isHooksThread = !isMainThread && !parentPort;
  if (isHooksThread) return;
  const { register } = Module;
  const flags = [...process.execArgv, process.env.NODE_OPTIONS].join(" ");
  if (!Module.registerHooks || /(^| )--(experimental-)?loader\b/.test(flags)) return register(pathToFileURL(__filename));

  /** @type {import("module").ModuleHooks | undefined} */
  let hooks = Module.registerHooks({ resolve: (specifier, context, next) => judgeImport(specifier, context, next(specifier, context)) });
  Module.register = new Proxy(register, {
    apply(_, self, args) {
      if (hooks) {
        hooks.deregister();
        hooks = undefined;
        register(pathToFileURL(__filename));
      }
      return Reflect.apply(register, self, args);
    },
  });
}

/**
 * Returns a child's variables, with this file among its preloads if it starts one of the app's files or its Node.
 * @param {NodeJS.ProcessEnv} env
 * @param {unknown[]} words what the child is started with
 */
function guarded(env, words) {
  const flag = `--require="${__filename.replaceAll('"', '\\"')}"`;
  const startsOurs = words.flat().some((word) => (typeof word === "string" || word instanceof URL) && `${word}`.includes(tree));
  if (!startsOurs || env.NODE_OPTIONS?.includes(flag)) return env;
  return { ...env, NODE_OPTIONS: `${flag} ${env.NODE_OPTIONS ?? ""}`.trim() };
}

/** A child or a worker that is given variables of its own would not inherit NODE_OPTIONS. */
function guardChildren() {
  /** @type {(owner: any, name: string, mend: (args: any[]) => any[]) => void} */
  const wrap = (owner, name, mend) => {
    owner[name] = new Proxy(owner[name], {
      apply: (start, self, args) => Reflect.apply(start, self, mend(args)),
      construct: (start, args, kind) => Reflect.construct(start, mend(args), kind),
    });
  };
  /** @param {any[]} args */
  const mendOptions = (args) => args.map((arg) => (typeof arg?.env === "object" && arg.env ? { ...arg, env: guarded(arg.env, args) } : arg));

  const childProcess = require("child_process");
  for (const name of ["spawnSync", "execFileSync", "execSync"]) wrap(childProcess, name, mendOptions);
  wrap(require("worker_threads"), "Worker", mendOptions);
  // Every other way to start a child ends here, with its variables as NAME=value.
  wrap(childProcess.ChildProcess.prototype, "spawn", ([options]) => {
    /** @type {string[]} */
    const pairs = options.envPairs ?? [];
    const prefix = "NODE_OPTIONS=";
    const given = pairs.find((pair) => pair.startsWith(prefix))?.slice(prefix.length);
    const wanted = guarded({ NODE_OPTIONS: given }, [options.file, options.args]).NODE_OPTIONS;
    if (wanted === given) return [options];
    return [{ ...options, envPairs: [...pairs.filter((pair) => !pair.startsWith(prefix)), prefix + wanted] }];
  });
}

// NODE_OPTIONS also reaches the user's own Node, and other apps'. Where the user chose the app's Node, none can be told apart.
if (process.execPath.startsWith(tree + "/") || process.env.NODEWHEEL_NODE) {
  guardRequire();
  guardImport();
  guardChildren();
}
