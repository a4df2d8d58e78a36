/**
 * One spelling for all cases of a text. It is done here because SQLite folds only ASCII and
 * PostgreSQL goes by its locale. The round trip maps ß and ẞ to ss, and ı to i.
 */
export function fold(text: string): string {
  return text
    .normalize('NFD')
    .toLowerCase()
    .toUpperCase()
    .toLowerCase()
    .replaceAll('ς', 'σ')
    .replaceAll('i\u0307', 'i')
    .normalize('NFC');
}
