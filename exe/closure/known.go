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

// managerFiles are settings and lock files, which can hold a registry's tokens and which few apps miss.
var managerFiles = append([]string{".npmrc", ".yarnrc", ".yarnrc.yml", "{,.}bunfig.toml", ".pypirc"}, lockFiles...)

var lockFiles = []string{
	"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "bun.lockb", "{yarn,bun,deno,uv,poetry,pdm}.lock",
	"pipfile.lock",
}

// These are where tools keep credentials, in lower case. No list can be whole, so checkUntracked backs it up.
var (
	secretNames = append([]string{
		".env", ".env[._~-]*", "*.env", ".envrc*", ".npmrc[._~-]*", ".dev.vars{,.*}", ".secrets", "[._]netrc",
		".git-credentials", "id_{rsa,dsa,ecdsa,ed25519}{,_sk}", "*.{p12,pfx,jks,keystore,ppk,kdbx,ovpn}",
		"*.tfstate{,.*}", "*.tfvars{,.json}", ".terraformrc", "credentials.tfrc.json", ".vault-token", ".vault_pass*",
		".dockercfg", ".dockerconfigjson", "{,*.}kubeconfig", "kubeconfig.{yaml,yml}",
		".pgpass", "pgpass.conf", ".pg_service.conf", ".my.cnf", ".mylogin.cnf", ".htpasswd", ".*_history",
		".s3cfg", ".boto", ".databrickscfg", ".sentryclirc", "rclone.conf", ".credentials.json",
		"application_default_credentials.json", "gha-creds-*.json", "client_secret*.json",
	}, managerFiles...)
	secretPaths = []string{
		"**/.docker/config.json", "**/.config/{gcloud,gh,hub,containers,doctl}/**",
		"**/.{cargo,gem}/credentials{,.toml}", "**/.m2/settings*.xml", "**/.composer/auth.json",
		"**/.{wrangler,oci,fly}/config{,.*,/**}", "**/.huggingface/token", "**/.kaggle/kaggle.json",
	}
)
