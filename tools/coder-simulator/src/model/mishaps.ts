/** Outcomes to come, each for one workspace or for whichever is next. */
export class Mishaps<T> {
  private readonly pending: { name?: string; outcome: T }[] = [];

  add(name: string | undefined, outcome: T): void {
    this.pending.push({ name, outcome });
  }

  take(workspace?: { name: string }): T | undefined {
    const index = this.pending.findIndex(({ name }) => name === undefined || name === workspace?.name);
    return index < 0 ? undefined : this.pending.splice(index, 1)[0]?.outcome;
  }

  clear(): void {
    this.pending.length = 0;
  }
}
