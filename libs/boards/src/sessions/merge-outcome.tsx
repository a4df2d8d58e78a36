import type { ReactNode } from 'react';
import { forPeople } from '../model/sentences.js';
import { Hint } from '../ui/hint.js';
import { type Errand, ErrandButton, MergeButton } from './actions.js';
import { CommandOutcome } from './command.js';
import { forgetMerge, type Target, useMergeOf } from './merges.js';

const REPAIRS: Record<string, { errand: Errand; label: string } | undefined> = {
  conflict: { errand: 'resolve', label: 'Have the agent resolve it' },
  check_failed: { errand: 'mend', label: 'Have the agent fix it' },
  blocked: { errand: 'unblock', label: 'Have the agent fix it' },
};

/** A merge that is under way, or why the last one did not go through, with the next step. */
export function MergeOutcome({ target }: { target: Target }): ReactNode {
  const merge = useMergeOf(target);
  if (!merge) return null;
  const { result, failure } = merge;
  if (!result && !failure)
    return <p className="notice pulse">Merging. The check runs on the merged result first.</p>;
  const cause = result && forPeople(result.message);
  const repair =
    result?.outcome === 'blocked' && !result.needs_resume ? undefined : result && REPAIRS[result.outcome];
  return (
    <div className="notice error stacked" role="group" aria-label="Merge outcome">
      <p>
        <strong>{result ? 'Not merged.' : 'The merge reported no outcome.'}</strong>{' '}
        <Hint text={cause ?? failure} />
      </p>
      {result?.setup && <CommandOutcome name="Set-up" result={result.setup} />}
      {result?.check?.passed === false && <CommandOutcome name="Check" result={result.check} />}
      <div className="buttons">
        {repair ? (
          <ErrandButton
            className="primary small"
            target={target}
            errand={repair.errand}
            cause={repair.errand === 'unblock' ? cause : undefined}
          >
            {repair.label}
          </ErrandButton>
        ) : (
          <MergeButton
            className="small"
            target={target}
            into={result?.into ?? undefined}
            label="Merge again"
          />
        )}
        <button className="quiet small" onClick={() => forgetMerge(target.id)}>
          Close
        </button>
      </div>
    </div>
  );
}
