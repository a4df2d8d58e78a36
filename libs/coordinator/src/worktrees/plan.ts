import { type Blueprint, WorktreeOptions, type WorktreePlan } from '@quarterdeck/coordinator-protocol';
import { type AgentRights, type Recipient, rightsFor } from '../rights.js';
import { fromJson } from '../store/documents.js';

/** A session's `worktree_options`. An agent's rights are kept as they were when it chose. */
export interface StoredOptions extends WorktreeOptions {
  started_by?: AgentRights;
  setup_by?: AgentRights;
  check_by?: AgentRights;
}

/** Those of a worktree's options that are set. An empty command is set: it turns the blueprint's off. */
export function optionsIn(source: WorktreeOptions | null): WorktreeOptions {
  const entries = WorktreeOptions.keyof().options.map((name) => [name, source?.[name] ?? null]);
  return Object.fromEntries(entries.filter(([, value]) => value !== null)) as WorktreeOptions;
}

/** A session's stored options over those of a run's stored blueprint. */
export const optionsInForce = (options: string | null, blueprint: string | null): WorktreeOptions => ({
  ...optionsIn(fromJson<Blueprint>(blueprint)),
  ...optionsIn(fromJson<StoredOptions>(options)),
});

export function planFor(runner: Recipient, options: string | null, blueprint: string | null): WorktreePlan {
  const { started_by, setup_by, check_by } = fromJson<StoredOptions>(options) ?? {};
  return {
    ...optionsInForce(options, blueprint),
    started_by: started_by && rightsFor(runner, started_by),
    setup_by: setup_by && rightsFor(runner, setup_by),
    check_by: check_by && rightsFor(runner, check_by),
  };
}
