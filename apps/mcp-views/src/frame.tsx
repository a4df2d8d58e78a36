import {
  type Access,
  Ago,
  type BoardProps,
  Boundary,
  Button,
  Confirmation,
  CurrentAccess,
  keepFocus,
  Loading,
  Problem,
  Toasts,
  useKeys,
  useRoute,
  useStore,
} from '@quarterdeck/boards';
import { describeArguments, failureOf, type OpeningCall } from '@quarterdeck/boards/model';
import { useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useEffect, useMemo } from 'react';
import { Bridge } from './bridge.js';

export interface ViewDefinition {
  server: string;
  /** The address at which the board opens. */
  start: (call: OpeningCall) => string;
  Board: (props: Required<BoardProps>) => ReactNode;
}

interface Props extends Omit<ViewDefinition, 'start'> {
  bridge: Bridge;
}

function Footer({ bridge, call }: { bridge: Bridge; call: OpeningCall }): ReactNode {
  const { readAt } = useStore(bridge.state);
  const client = useQueryClient();
  const asked = describeArguments(call);
  return (
    <footer className="line">
      <small className="grow">{asked && `Called with ${asked}`}</small>
      {readAt && (
        <small>
          Read <Ago time={readAt} />
        </small>
      )}
      {bridge.canCall && (
        <Button className="quiet small" onClick={() => void client.invalidateQueries()}>
          Refresh
        </Button>
      )}
    </footer>
  );
}

/** What surrounds a board in a view. */
export function Frame({ bridge, server, Board }: Props): ReactNode {
  const { call, tools, problem } = useStore(bridge.state);
  const { canCall } = bridge;
  const route = useRoute();
  useKeys();
  useEffect(keepFocus, []);
  const access = useMemo((): Access => {
    const offered = tools && canCall ? { ...tools.reads, ...tools.changes } : {};
    return {
      can(named, tool, argument) {
        const taken = named === server ? offered[tool] : undefined;
        return taken !== undefined && (argument === undefined || taken.includes(argument));
      },
      toolNames: Object.keys(offered),
      isCutOff: !canCall,
    };
  }, [server, tools, canCall]);

  if (!call) return problem ? <Problem text={problem} /> : <Loading />;
  const failure = call.reply.status === 'error' && failureOf(call.reply, server);
  return (
    <CurrentAccess value={access}>
      {failure ? (
        <Problem text={failure.message} hint={failure.hint} />
      ) : (
        <div className="embedded">
          <main>
            <Boundary hint="The text result has the same facts. If the server was upgraded, restart the client.">
              <Board server={server} route={route} call={call} />
            </Boundary>
          </main>
          <Toasts />
          <Footer bridge={bridge} call={call} />
          <Confirmation />
        </div>
      )}
    </CurrentAccess>
  );
}
