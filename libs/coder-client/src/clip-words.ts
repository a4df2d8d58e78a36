import { clip } from '@quarterdeck/base';

/** For text that is masked only later: it drops the word that the cut splits, as half a secret is not recognised. */
export function clipWords(text: string, length: number): string {
  return text.length <= length ? text : clip(text, length).replace(/[!-~]{1,100}…$/, '…');
}
