const MAX_EXAMPLES = 3;

/** What was dropped or approximated, counted by kind. */
export class Losses {
  private readonly kinds = new Map<string, { count: number; examples: string[] }>();

  /** `example` is called only for the first few of a kind. */
  add(kind: string, example: () => string): void {
    const { count, examples } = this.kinds.get(kind) ?? { count: 0, examples: [] };
    if (count < MAX_EXAMPLES) examples.push(example());
    this.kinds.set(kind, { count: count + 1, examples });
  }

  /** No line at all if nothing was lost. */
  lines(heading: string): string[] {
    const lines = [...this.kinds].map(
      ([kind, { count, examples }]) =>
        `  ${kind} (${count}): ${examples.join(', ')}${count > MAX_EXAMPLES ? ', …' : ''}`,
    );
    return lines.length > 0 ? [heading, ...lines] : [];
  }
}
