/** One word as a shell must be given it. A plain word stays bare, unless zsh would expand its leading `=`. */
export const shellWord = (word: string): string =>
  /^(?!=)[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
