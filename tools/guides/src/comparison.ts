/** Values that differ in every run. Each in a page stands for one real value, also in later commands. */
const IDS = [
  /ses_[0-9a-f]{12}/,
  /qdt_[\w-]{43}/,
  /simulated-[0-9a-f-]{36}/,
  /(?<=\/tmp\/)(?:quarterdeck-\w{6}|tmp\.\w{10})/,
  /(?<=127\.0\.0\.1:)\d+/,
  // A hash goes by its first seven digits, so that the short form must agree with the long one.
  /\b[0-9a-f]{7}(?=(?:[0-9a-f]{33})?\b)/,
];

/** Where a page has the first pattern, the real output may have anything that fits the last. */
const VARYING: [RegExp, RegExp?][] = [
  [/^…\n/, /(?:[^]*?\s)??/],
  // A table cuts a cell at a place that depends on the width of its dates.
  [/..…/, /.{0,4}…/],
  [/(?<=\b[0-9a-f]{7})[0-9a-f]{33}\b/],
  [/(?<=#code=)[\w-]+/],
  [/(?<=pid |"pid":)\d+/],
  [/(?:\b[A-Z][a-z]+day\s+)?\d{4}-\d\d-\d\d/],
  [/\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\s+\d\d?\b(?: \d{4}\b)?/],
  [/\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?/],
  // Dates and paths also move the columns and the line breaks.
  [/\s+/],
];

const anyOf = (patterns: RegExp[]): RegExp =>
  new RegExp(patterns.map(({ source }) => `(${source})`).join('|'), 'gm');
const ID = anyOf(IDS);
const PART = anyOf([...IDS, ...VARYING.map(([shown]) => shown), /./]);
const kindOf = (match: RegExpMatchArray): number => match.slice(1).findIndex((text) => text !== undefined);

/** Compares the outputs of one page with the real ones, and learns which real id each of its ids stands for. */
export class Comparison {
  private readonly realIds = new Map<string, string>();

  /** A page's command, with the real ids. */
  toReal(command: string): string {
    return command.replace(ID, (id) => this.realIds.get(id) ?? id);
  }

  matches(shown: string, real: string): boolean {
    const ids: string[] = [];
    const parts = [...shown.trimStart().matchAll(PART)].map((part) => {
      const kind = kindOf(part);
      if (kind < IDS.length) {
        ids.push(part[0]);
        return `(${IDS[kind]!.source})`;
      }
      return VARYING[kind - IDS.length]?.at(-1)?.source ?? part[0].replace(/\W/, '\\$&');
    });
    const found = new RegExp(`^${parts.join('')}$`).exec(real.trimStart());
    return found !== null && ids.every((id, at) => this.pair(id, found[at + 1]!));
  }

  /** The real output as the page should show it. It keeps the page's ids, which later commands name. */
  rewrite(shown: string, real: string): string {
    const shownIds = [...shown.matchAll(ID)];
    for (const found of real.matchAll(ID))
      shownIds.some((id) => kindOf(id) === kindOf(found) && this.pair(id[0], found[0]));
    return real.replace(ID, (id) => [...this.realIds].find(([, value]) => value === id)?.[0] ?? id);
  }

  /** False if either id already stands for another. */
  private pair(shown: string, real: string): boolean {
    // A default port is printed as it is, while the server that a page shows on it has another.
    if (this.realIds.has(shown)) return [this.realIds.get(shown), shown].includes(real);
    if ([...this.realIds.values()].includes(real)) return false;
    this.realIds.set(shown, real);
    return true;
  }
}
