// Lends the app's packages to the user's files, as if they lay in a node_modules at the root of the file system. Every
// resolver looks there last, so the project's own copy wins. Written by nodewheel.
//
// This file sets no variable and takes itself out of process.execArgv, so the user's programs inherit nothing.
"use strict";

const fs = require("fs");
const Module = require("module");
const path = require("path");

/** @type {string[]} the app's node_modules folders, nearest first; the build fills them in */
const listed = [];

const app = path.dirname(__dirname);
const folders = listed.map((folder) => path.join(app, folder));
const flag = `--require=${__filename}`;
const { existsSync } = fs;
const realPath = fs.realpathSync.native;

/**
 * Replaces a function with one that first changes its arguments in place. Some are called thousands of times in a
 * start, and a Proxy would show in its time.
 * @param {any} owner
 * @param {string} name
 * @param {(args: any[]) => void} mend
 */
function wrap(owner, name, mend) {
  const original = owner[name];
  owner[name] = function (/** @type {any[]} */ ...args) {
    mend(args);
    return original.apply(this, args);
  };
  Object.defineProperties(owner[name], Object.getOwnPropertyDescriptors(original));
}

/** @param {string} request such as @scope/name/file */
const packageIn = (request) => /^(@[^\\/]+[\\/])?[^\\/.][^\\/]*/.exec(request)?.[0];

/** @param {string | undefined} name */
const folderWith = (name) => name && folders.find((folder) => existsSync(path.join(folder, name)));

const atRoot =
  path.sep === "/" ? /^(\/node_modules)(?:\/(.*))?$/ : /^((?:\w:|[\\/]{2}[^\\/]+[\\/][^\\/]+)?[\\/]node_modules)(?:[\\/](.*))?$/;

// Node reads each module by its URL, and this spares nearly all of them the conversion. A drive or a share may come first.
const urlNearRoot = /^(\/[^/]+)?\/node_modules/;

// These resolvers pass over a node_modules that is not there. Nothing else may see the folder itself: package managers
// would take the root for the project, and bundlers would keep their caches there.
const asksForFolder = /node_modules[\\/](enhanced-resolve|resolve|typescript)[\\/]/;

/**
 * Gives the app's file for a path in the root's node_modules. Any other argument stays as it is.
 * @param {any} file
 */
function redirect(file) {
  const isURL = file?.protocol === "file:" && urlNearRoot.test(file.pathname);
  const text = isURL ? require("url").fileURLToPath(file) : file;
  const match = typeof text === "string" && atRoot.exec(text);
  if (!match) return file;
  const [, root, rest = ""] = match;
  if (!rest) return !existsSync(root) && asksForFolder.test(`${new Error().stack}`) ? __dirname : file;
  const name = packageIn(rest);
  const folder = name && !existsSync(path.join(root, name)) && folderWith(name);
  return folder ? path.join(folder, rest) : file;
}

/** @param {any[]} args */
function redirectFirst(args) {
  if (args.length > 0) args[0] = redirect(args[0]);
}

/**
 * Only what lies in a package is listed, since TypeScript would add all of @types to the user's program.
 * @param {any[]} args
 */
function redirectListing(args) {
  if (!/node_modules([\\/]@[^\\/]+)?[\\/]?$/.test(args[0])) redirectFirst(args);
}

/** What a tool may do with a path once it has found it. */
const readers = Object.entries({
  access: redirectFirst,
  copyFile: redirectFirst,
  cp: redirectFirst,
  lstat: redirectFirst,
  open: redirectFirst,
  opendir: redirectListing,
  readdir: redirectListing,
  readFile: redirectFirst,
  realpath: redirectFirst,
  stat: redirectFirst,
});

/** Tools with resolvers of their own ask the file system. */
function lendToResolvers() {
  wrap(fs.realpath, "native", redirectFirst);
  wrap(fs.realpathSync, "native", redirectFirst);
  wrap(fs, "exists", redirectFirst);
  wrap(fs, "existsSync", redirectFirst);
  for (const [name, mend] of readers) {
    wrap(fs, name, mend);
    wrap(fs, `${name}Sync`, mend);
  }
  // Those that run in native code are told of NODE_PATH by their JavaScript. On the prototype, no child inherits it.
  const inherited = { value: folders.join(path.delimiter), writable: true, configurable: true };
  Object.defineProperty(Object.getPrototypeOf(process.env), "NODE_PATH", inherited);
}

function lendToRequire() {
  const loader = /** @type {any} */ (Module);
  const findPath = loader._findPath;
  loader._findPath = (/** @type {string} */ request, /** @type {unknown} */ paths, /** @type {unknown[]} */ ...rest) =>
    findPath(request, paths, ...rest) ||
    (path.isAbsolute(request) ? findPath(redirect(request), paths, ...rest) : !!packageIn(request) && findPath(request, folders, ...rest));
}

/**
 * Says what to import in place of what Node has not found, or throws the error again.
 * @param {string} specifier
 * @param {import("module").ResolveHookContext} context
 * @param {unknown} error
 * @returns {[string, import("module").ResolveHookContext]}
 */
function secondTry(specifier, context, error) {
  const { pathToFileURL } = require("url");
  const file = specifier.startsWith("file:") && redirect(new URL(specifier));
  if (typeof file === "string") return [pathToFileURL(file).href + new URL(specifier).search, context];
  // If the project has the package, what is missing from its copy stays missing.
  const name = packageIn(specifier);
  const folder = `${error}`.includes(`Cannot find package '${name}'`) && folderWith(name);
  if (!folder) throw error;
  return [specifier, { ...context, parentURL: pathToFileURL(folder).href }];
}

/** @type {import("module").ResolveHookSync} */
function resolve(specifier, context, next) {
  pending.get(specifier)?.();
  try {
    return next(specifier, context);
  } catch (error) {
    return next(...secondTry(specifier, context, error));
  }
}

/**
 * The older kind of hook runs on a thread of its own, which loads this file again.
 * @type {import("module").ResolveHook}
 */
exports.resolve = async (specifier, context, next) => {
  try {
    return await next(specifier, context);
  } catch (error) {
    return next(...secondTry(specifier, context, error));
  }
};

function lendToImport() {
  /** @type {import("module").ModuleHooks | undefined} */
  let hooks;
  let usesOlderKind = false;
  /** @param {boolean} isWanted */
  const hook = (isWanted) => {
    if (isWanted && !usesOlderKind) return void (hooks ??= Module.registerHooks({ resolve }));
    hooks?.deregister();
    hooks = undefined;
  };

  // Node 22, and the earlier versions of 24, cannot mix the two kinds of hooks. So this file uses the kind that the app does.
  const { register } = Module;
  const useOlderKind = () => {
    if (usesOlderKind) return;
    usesOlderKind = true;
    hook(false);
    pending.forEach((change) => change());
    register(require("url").pathToFileURL(__filename));
  };
  const flags = [...process.execArgv, process.env.NODE_OPTIONS].join(" ");
  if (!Module.registerHooks || /(^| )--(experimental-)?loader\b/.test(flags)) return useOlderKind();
  wrap(Module, "register", useOlderKind);

  /** @type {(owner: any, name: string, isWanted: boolean) => void} */
  const during = (owner, name, isWanted) => {
    const original = owner[name];
    owner[name] = function (/** @type {unknown[]} */ ...args) {
      const wasHooked = hooks !== undefined;
      hook(isWanted);
      try {
        return original.apply(this, args);
      } finally {
        hook(wasHooked);
      }
    };
  };
  // `require` needs no hook, and takes far longer with one. So the hook is lifted until the module's own code runs.
  during(Module, "_load", false);
  during(Module.prototype, "_compile", true);
  hook(true);
}

/** Only the main thread may abort, which tells it apart without the cost of loading worker_threads. */
const isHooksThread = () => "disabled" in process.abort && !require("worker_threads").parentPort;

const takesValue = /^(-r|--require|--import|--(experimental-)?loader|-C|--conditions|--env-file|--title)$/;

/**
 * Reports whether a command line has Node run one of the app's own scripts.
 * @param {unknown} program
 * @param {unknown} args
 * @param {unknown} cwd
 */
function startsOurs(program, args, cwd) {
  if (!Array.isArray(args) || (program !== process.execPath && program !== "node")) return false;
  const script = args.find((word, i) => !/^-(?![ep]|-eval|-print)/.test(word) && !takesValue.test(args[i - 1]));
  try {
    const file = require.resolve(path.resolve(typeof cwd === "string" ? cwd : "", script));
    return realPath(file).startsWith(realPath(app) + path.sep);
  } catch {
    return false; // It is no file, and Node will say so if that matters.
  }
}

/**
 * A tool may have built a NODE_PATH of its own on the one that this file shows it.
 * @param {string} list
 */
const withoutOurs = (list) =>
  list.split(path.delimiter).filter((folder) => !folders.includes(folder)).join(path.delimiter);

/** @param {any[]} args those of a function such as spawnSync, whose options may follow a list of arguments */
function keepNodePathFrom(args) {
  const at = Array.isArray(args[1]) || args[2] ? 2 : 1;
  const env = args[at]?.env ?? process.env;
  if (!Object.hasOwn(env, "NODE_PATH") || typeof env.NODE_PATH !== "string") return;
  args[at] = { ...args[at], env: { ...env, NODE_PATH: withoutOurs(env.NODE_PATH) } };
}

/** @param {any} children */
function lendToChildren(children) {
  wrap(children, "execSync", keepNodePathFrom);
  for (const name of ["spawnSync", "execFileSync"]) {
    wrap(children, name, (args) => {
      redirectFirst(args);
      if (!startsOurs(args[0], args[1], args[2]?.cwd)) return keepNodePathFrom(args);
      // A shell would split the flag's path at a space.
      if (!args[2]?.shell) args[1] = [flag, ...args[1]];
    });
  }
  // Every other way to start a child ends here.
  wrap(children.ChildProcess.prototype, "spawn", ([options]) => {
    if (options?.file) options.file = redirect(options.file);
    if (startsOurs(options?.file, options?.args?.slice(1), options?.cwd)) return void options.args.splice(1, 0, flag);
    const prefix = "NODE_PATH=";
    const at = options?.envPairs?.findIndex((/** @type {string} */ pair) => pair.startsWith(prefix));
    if (at >= 0) options.envPairs[at] = prefix + withoutOurs(options.envPairs[at].slice(prefix.length));
  });
}

/**
 * A worker inherits this file, unless it is given flags of its own.
 * @param {any} threads
 */
function lendToWorkers(threads) {
  threads.Worker = new Proxy(threads.Worker, {
    construct(Worker, [script, options], kind) {
      const hasFlags = Array.isArray(options?.execArgv);
      return Reflect.construct(Worker, [script, hasFlags ? { ...options, execArgv: [flag, ...options.execArgv] } : options], kind);
    },
  });
}

/** @type {Map<unknown, () => void>} by each name that leads to one of Node's modules, the change that it still needs */
const pending = new Map();

/**
 * To load Node's modules at once would slow every start, so each is changed when the app first asks for it.
 * @param {string[]} names the module, and others that use it
 * @param {(builtin: any) => void} change
 */
function onFirstUse(names, change) {
  const requests = names.flatMap((name) => [name, `node:${name}`]);
  const apply = () => {
    for (const request of requests) pending.delete(request);
    change(require(names[0]));
  };
  for (const request of requests) pending.set(request, apply);
}

function watchBuiltins() {
  onFirstUse(["fs/promises"], (promises) => readers.forEach(([name, mend]) => wrap(promises, name, mend)));
  onFirstUse(["child_process", "cluster"], lendToChildren);
  onFirstUse(["worker_threads"], lendToWorkers);
  wrap(Module, "_load", (args) => pending.get(args[0])?.());
  if ("getBuiltinModule" in process) wrap(process, "getBuiltinModule", (args) => pending.get(args[0])?.());
  const promises = Object.getOwnPropertyDescriptor(fs, "promises");
  Object.defineProperty(fs, "promises", { ...promises, get: () => (pending.get("fs/promises")?.(), promises?.get?.()) });
}

process.execArgv = process.execArgv.filter((word) => !word.startsWith("--require=") || !word.endsWith(path.basename(__filename)));
lendToResolvers();
lendToRequire();
watchBuiltins();
if (!isHooksThread()) lendToImport();
