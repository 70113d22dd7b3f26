// Lets the sources be type-checked before the dependencies are installed.
declare module "@vscode/ripgrep" {
  export const rgPath: string;
}
