// Package closure finds the files that an app needs on a target.
//
// [Walk] follows the installed tree as Node would resolve it, and reads once what all targets share. [Tree.For] then
// picks one target's packages, fetches those that this machine did not install, drops other platforms' binaries and
// lays the result out. Each file keeps its place relative to the others, so Node resolves every import as before.
//
// The code uses these words:
//
//   - A pkg is one package's folder. It is "own" if it is the user's: the app, a workspace member or a linked folder.
//     Any other pkg ships whole. Of an own one, a chooser picks what is neither litter nor secret.
//   - An edge is one pkg's dependency on another: the name, the node_modules entry where Node finds it, and what the
//     lock file says of it.
//   - An item is a file, link or empty folder that may ship. Its path is its place in the installed tree. Its source
//     is where its bytes are, which differs for a fetched package or a copy.
//   - An extra is an item that belongs to no pkg: generated code, or what `include` or an import names.
//   - A selection is the work for one target, and a member is a pkg that ships on that target.
//   - A platform package is one of a family of packages that each carry one platform's build, such as
//     @esbuild/linux-x64. It is a provider of the pkg that depends on it.
//   - Hints are what a name says about a platform. They spare downloads, but a file's bytes decide whether it ships.
//
// What the user is told is a note, which is a warning, or a problem, which stops the build. A question is a problem
// that `include` or `exclude` settles.
//
// All that this package knows about particular packages and tools is in known.go.
package closure
