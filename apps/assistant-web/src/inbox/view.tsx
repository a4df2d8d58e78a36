import './inbox.css';
import type { Firing, Inbox, InboxItem } from '@quarterdeck/assistant-wire';
import {
  Ago,
  Badge,
  Empty,
  Icon,
  Live,
  Meta,
  type Reading,
  Reference,
  Rows,
  StaleNotice,
  View,
} from '@quarterdeck/boards';
import { hrefOf, type Tone, withLocalTimes } from '@quarterdeck/boards/model';
import { MergeOutcome } from '@quarterdeck/boards/sessions';
import { type RowHandover, useHandover } from '@quarterdeck/boards/todos';
import { type ReactNode, useState } from 'react';
import { useInbox } from '../data/inbox.js';
import { fold, hrefOfItem, viewOfServer, wordFor } from '../model/inbox.js';
import { Handoff, useHandoffs } from '../rules/handoff.js';
import { Decisions, Request, targetOf } from './decisions.js';
import { Elsewhere } from './elsewhere.js';

const TONES: Record<string, Tone | undefined> = {
  down: 'bad',
  unresponsive: 'bad',
  failed: 'bad',
  stuck: 'bad',
  disconnected: 'bad',
  'to review': 'good',
  overdue: 'plain',
};

interface ItemProps {
  item: InboxItem;
  firing?: Firing;
  /** For a todo. */
  handover?: RowHandover;
}

function Item({ item, firing, handover }: ItemProps): ReactNode {
  const { server, kind, subject, title = subject, summary, since, host, owner, reference } = item;
  const word = wordFor(kind);
  const href = hrefOfItem(item);
  return (
    <div className="item">
      <Icon name={viewOfServer(server) ?? 'inbox'} />
      <div className="item-head">
        <a className={kind === 'session_asks' ? 'item-title' : 'item-title row-link'} href={href} data-open>
          {title}
        </a>{' '}
        <Badge word={word} tone={TONES[word] ?? 'busy'} /> {handover?.state}{' '}
        <Meta>
          {since && <Ago time={since} />}
          {host && `on ${host}`}
          {reference && <Reference text={reference} />}
          {owner && `belongs to ${owner}`}
        </Meta>
      </div>
      {kind === 'session_asks' ? (
        <Request item={item} />
      ) : (
        <p className="summary" title={summary}>
          {withLocalTimes(summary)}
        </p>
      )}
      {firing && !handover?.state && <Handoff item={item} firing={firing} />}
      <div className="buttons">
        <Decisions item={item} handover={handover} />
      </div>
      {kind === 'session_ready' && <MergeOutcome target={targetOf(item)} />}
    </div>
  );
}

function NoItems({ sources }: Pick<Inbox, 'sources'>): ReactNode {
  if (sources.length === 0)
    return (
      <Empty title="Nothing is being watched">
        <p>None of the servers that you may use is set up.</p>
      </Empty>
    );
  if (sources.some(({ state }) => state !== 'ok'))
    return (
      <Empty title="Nothing so far">
        <p>Not every server has answered in full, so something may still need you.</p>
      </Empty>
    );
  const names = sources.map(({ server }) => viewOfServer(server) ?? server);
  return (
    <Empty title="Nothing needs you">
      <p>All is well with your {new Intl.ListFormat('en-GB').format(names)}.</p>
    </Empty>
  );
}

function Sources({ reading }: { reading: Reading<Inbox> }): ReactNode {
  return reading.data?.sources.map(({ server, state, problem, read_at }) => {
    if (state === 'ok') return null;
    const what = viewOfServer(server) ?? `items of ${server}`;
    if (!problem)
      return (
        <p key={server} className="muted pulse">
          Waiting for the {what}…
        </p>
      );
    const lead = state === 'partial' ? `Some ${what} may be missing.` : `The ${what} cannot be read.`;
    const readAt = state === 'unavailable' ? read_at : undefined;
    return (
      <StaleNotice
        key={server}
        problem={{ ...problem, message: `${lead} ${problem.message}` }}
        readAt={readAt}
        reading={reading}
      />
    );
  });
}

function Items({ inbox, isStale }: { inbox: Inbox; isStale: boolean }): ReactNode {
  const [unfolded, setUnfolded] = useState<string[]>([]);
  const { items, rests } = fold(inbox, unfolded);
  const firingFor = useHandoffs(items);
  const isTodo = ({ kind }: InboxItem): boolean => kind === 'todo_overdue';
  const handovers = useHandover({ isEnabled: items.some(isTodo) });
  const handoverOf = ({ subject, title = subject, owner }: InboxItem): RowHandover =>
    handovers.of({ id: Number(subject), title, owner });
  const isSilent = (name: string): boolean =>
    inbox.sources.some(({ server, state }) => server === name && state === 'unavailable');
  return (
    <>
      <Rows
        label="Items"
        rows={items}
        keyOf={({ server, id }) => `${server} ${id}`}
        classOf={({ server }) => (isSilent(server) && !isStale ? 'stale' : undefined)}
        empty={
          isStale ? (
            <Empty title="Nothing needed you when this was read" />
          ) : (
            <NoItems sources={inbox.sources} />
          )
        }
      >
        {(item) => (
          <Item item={item} firing={firingFor(item)} handover={isTodo(item) ? handoverOf(item) : undefined} />
        )}
      </Rows>
      {handovers.dialog}
      {rests.map(({ server, count, canUnfold }) => {
        const view = viewOfServer(server);
        return (
          <p key={server} className="rest buttons">
            <span className="muted">
              {count.toLocaleString('en')} more in{' '}
              {view ? (
                <a href={hrefOf(view, [], view === 'todos' ? { view: 'today' } : {})}>{view}</a>
              ) : (
                server
              )}
            </span>
            {canUnfold && (
              <button className="quiet small" onClick={() => setUnfolded([...unfolded, server])}>
                Show more here
              </button>
            )}
          </p>
        );
      })}
    </>
  );
}

export function InboxView(): ReactNode {
  const reading = useInbox();
  const total = reading.data?.total_count;
  return (
    <View title="Inbox" note={Boolean(total) && total!.toLocaleString('en')}>
      {!reading.error && <Sources reading={reading} />}
      <Elsewhere />
      <Live reading={reading}>{(inbox) => <Items inbox={inbox} isStale={reading.isStale} />}</Live>
    </View>
  );
}
