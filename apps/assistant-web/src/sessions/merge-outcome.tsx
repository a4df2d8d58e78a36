import type { ReactNode } from 'react';
import { Hint } from '../components.js';
import { ErrandButton, MergeButton } from './actions.js';
import { CommandOutcome } from './command.js';
import { forgetMerge, type Target, useMergeOf } from './merges.js';

/** The advice to resume, for which there is a button here. */
const RESUME_ADVICE = / Resume the session to [^]*/;

/** A merge that is under way, or why the last one did not go through, with the next step. */
export function MergeOutcome({ target }: { target: Target }): ReactNode {
  const merge = useMergeOf(target);
  if (!merge) return null;
  const { result, failure } = merge;
  if (!result && !failure)
    return <p className="notice pulse">Merging. The check runs on the merged result first.</p>;
  const isForAgent =
    result !== undefined && (result.outcome !== 'blocked' || RESUME_ADVICE.test(result.message));
  return (
    <div className="notice error stacked" role="group" aria-label="Merge outcome">
      <p>
        <strong>{result ? 'Not merged.' : 'The merge reported no outcome.'}</strong>{' '}
        <Hint text={result?.message.replace(RESUME_ADVICE, '') ?? failure} />
      </p>
      {result?.setup && <CommandOutcome name="Set-up" result={result.setup} />}
      {result?.check?.passed === false && <CommandOutcome name="Check" result={result.check} />}
      <div className="buttons">
        {isForAgent && (
          <ErrandButton
            className="primary small"
            target={target}
            errand={result.outcome === 'check_failed' ? 'mend' : 'resolve'}
          >
            {result.outcome === 'check_failed' ? 'Have the agent fix it' : 'Have the agent resolve it'}
          </ErrandButton>
        )}
        {!isForAgent && (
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
