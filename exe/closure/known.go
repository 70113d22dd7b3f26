package closure

// This file names particular packages and tools. The other files go by what a package declares or holds.

// pnpmStore is the folder of node_modules where pnpm keeps each package beside links to its dependencies.
const pnpmStore = ".pnpm"

// toolState names the dot folders in node_modules that managers and development tools keep for themselves.
// Any other, such as .prisma, holds generated code that the app loads.
var toolState = []string{
	".bin", ".pnpm*", ".store", ".ignored*", ".staging", ".*-????????", ".*cache*", ".tmp", ".temp", ".yarn*", ".deno",
	".bun", ".old*", ".vite*", ".astro", ".nx", ".nitro", ".mf", ".svelte*", ".turbo", ".wrangler", ".git", ".hooks",
}

// fallBack names common packages whose own JavaScript stands in for their native code.
var fallBack = []string{"bufferutil", "keccak", "secp256k1", "ssh2", "term-size", "utf-8-validate"}

// asides are the folders whose binaries a package does not depend on.
var asides = []string{"**/{{test,fixture,example,fallback}{,s},__tests__,__fixtures__,testdata}/**"}

// gypLitter is what node-gyp leaves in its build folder beside the addon. It holds this machine's paths.
var gypLitter = []string{
	"Makefile", "config.gypi", "gyp-mac-tool", "node_gyp_bins", ".deps", "obj{,.*}",
	"*.{o,a,d,mk,stamp}", ".forge-meta",
}

const (
	macFileWatcher = "fsevents"  // bundlers copy this addon into packages that watch files without it elsewhere
	baselineBuild  = "baseline"  // Bun's word for its build without AVX2, which a wheel's tag cannot promise
	huskyHooks     = "/.husky/_" // husky writes this folder at each install, and has git ignore it
)
