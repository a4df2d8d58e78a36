import type { Firing, RuleSummary } from '@quarterdeck/assistant-wire';
import { Ago, Badge, Button, Empty, Hint, Live, Meta, Problem, Rows, View } from '@quarterdeck/boards';
import { hrefOf, plural, type Tone } from '@quarterdeck/boards/model';
import { type ReactNode, useState } from 'react';
import { useRules } from '../data/rules.js';
import { hrefOfItem } from '../model/inbox.js';

const PAGE_SIZE = 50;
const MOST_FIRINGS = 500;

const TONES: Record<Firing['status'], Tone> = {
  running: 'accent',
  retrying: 'busy',
  done: 'good',
  warning: 'busy',
  failed: 'bad',
  unknown: 'busy',
  held_back: 'plain',
};

function Rule({ rule: { name, kinds, subject, action, limit, waiting } }: { rule: RuleSummary }): ReactNode {
  return (
    <div className="line">
      <div className="grow">
        <strong>{name}</strong>
        <small>
          On <code>{kinds.join(', ')}</code>
          {subject && (
            <>
              {' '}
              of <code>{subject}</code>
            </>
          )}{' '}
          → <code>{action}</code>, at most {limit}
        </small>
      </div>
      {waiting > 0 && <Badge word={`${waiting} waiting`} tone="busy" />}
    </div>
  );
}

function FiringRow({ firing }: { firing: Firing }): ReactNode {
  const { rule, item, action, status, message, attempts, session_id, created_at } = firing;
  return (
    <div className="line">
      <div className="grow">
        <strong>{rule}</strong> for{' '}
        <a href={hrefOfItem(item)} title={item.summary} data-open={!session_id || undefined}>
          {item.kind.startsWith('todo_') ? `todo ${item.subject}` : item.subject}
        </a>
        <Meta>
          <Ago time={created_at} />
          {item.kind.replaceAll('_', ' ')}
          <code>{action}</code>
          {attempts > 1 && plural(attempts, 'attempt')}
          {session_id && (
            <a href={hrefOf('sessions', [session_id])} data-open>
              Open its session
            </a>
          )}
        </Meta>
        {/* The reply to a start only tells a model how to wait. */}
        {!(session_id && status === 'done') && (
          <small>
            <Hint text={message} />
          </small>
        )}
      </div>
      <Badge word={status} tone={TONES[status]} />
    </div>
  );
}

export function RulesView(): ReactNode {
  const [limit, setLimit] = useState(PAGE_SIZE);
  const reading = useRules(limit, { keepsPrevious: true });
  return (
    <View title="Rules">
      <Live reading={reading}>
        {({ file, problem, rules, firings, total_count }) => (
          <>
            {problem && <Problem text={`No rule is in force. ${problem.message}`} hint={problem.hint} />}
            {rules.length > 0 ? (
              <section>
                <h2 className="section-title">
                  In force, from <code>{file}</code>
                </h2>
                <Rows label="Rules" rows={rules} keyOf={({ name }) => name}>
                  {(rule) => <Rule rule={rule} />}
                </Rows>
              </section>
            ) : (
              !problem && (
                <Empty title="No rules">
                  <p>
                    A rule acts on an inbox item for you: a crash can start an agent with the diagnosis. Write
                    rules in <code>{file}</code>, and they are in force at once.
                  </p>
                </Empty>
              )
            )}
            {(rules.length > 0 || total_count > 0) && (
              <section>
                <h2 className="section-title">What they did</h2>
                <Rows
                  label="Firings"
                  rows={firings}
                  keyOf={({ id }) => id}
                  empty={<p className="muted">No rule has fired yet.</p>}
                >
                  {(firing) => <FiringRow firing={firing} />}
                </Rows>
              </section>
            )}
            {firings.length < Math.min(total_count, MOST_FIRINGS) && (
              <Button
                className="show-more"
                isBusy={reading.isPrevious}
                onClick={() => setLimit(limit + PAGE_SIZE)}
              >
                Show more ({firings.length} of {total_count})
              </Button>
            )}
          </>
        )}
      </Live>
    </View>
  );
}
