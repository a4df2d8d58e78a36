import type { Status } from '@quarterdeck/assistant-wire';
import { Boundary, Confirmation, Icon, navigate, Toasts, useKeys, useRoute } from '@quarterdeck/boards';
import { hrefOf } from '@quarterdeck/boards/model';
import { MergeFollower } from '@quarterdeck/boards/sessions';
import { useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useCallback, useEffect, useRef, useState, useSyncExternalStore } from 'react';
import { Chat } from '../chat/chat.js';
import { DemoBanner } from './demo-banner.js';
import { KeyHelp } from './key-help.js';
import { Navigation } from './navigation.js';
import { Settings } from './settings.js';
import { CurrentView, viewsFor } from './views.js';
import wheel from '../wheel.svg';

const PANE_KEY = 'quarterdeck.chat-pane';
const roomForPane = matchMedia('(min-width: 1100px)');

function watchRoom(listener: () => void): () => void {
  roomForPane.addEventListener('change', listener);
  return () => roomForPane.removeEventListener('change', listener);
}

/** Until the person has chosen, a chat that can do nothing takes no room. */
function startsWithPane({ model }: Status): boolean {
  const chosen = localStorage.getItem(PANE_KEY);
  return chosen ? chosen === 'open' : model.configured || new URLSearchParams(location.search).has('thread');
}

const focusOn = (selector: string): void => document.querySelector<HTMLElement>(selector)?.focus();

export function Frame({ status, isHidden }: { status: Status; isHidden: boolean }): ReactNode {
  const route = useRoute();
  const views = viewsFor(status);
  const client = useQueryClient();
  const readAgain = useCallback(() => void client.invalidateQueries(), [client]);
  // Every read was refused while the sign-in had ended.
  useEffect(() => (isHidden ? readAgain : undefined), [isHidden, readAgain]);

  const isChatView = route.view === 'chat';
  const hasPane = useSyncExternalStore(watchRoom, () => roomForPane.matches) && !isChatView;
  const [isPaneOpen, setPaneOpen] = useState(() => startsWithPane(status));
  const [isChatWaiting, setChatWaiting] = useState(false);
  const [showsHelp, setShowsHelp] = useState(false);
  const setPane = (isOpen: boolean): void => {
    localStorage.setItem(PANE_KEY, isOpen ? 'open' : 'closed');
    setPaneOpen(isOpen);
  };
  const showHelp = (): void => setShowsHelp(true);
  const showChat = (): void => {
    if (hasPane) setPane(true);
    else navigate(hrefOf('chat'));
    requestAnimationFrame(() => focusOn('.chat-pane textarea'));
  };
  useKeys({
    ...Object.fromEntries(views.map(({ key, name }) => [`g ${key}`, () => navigate(hrefOf(name))])),
    'g c': showChat,
    '?': showHelp,
  });

  // As after loading a page, the keyboard starts from the new view.
  const place = [route.view, route.parts[0]].join('/');
  const lastPlace = useRef(place);
  useEffect(() => {
    if (lastPlace.current !== place && !document.activeElement?.closest('main')) focusOn('.view-body');
    lastPlace.current = place;
  }, [place]);

  return (
    <div className="frame" hidden={isHidden}>
      <button className="skip" onClick={() => focusOn(isChatView ? '.chat-pane textarea' : '.view-body')}>
        Skip to the content
      </button>
      <header className="brand">
        <img src={wheel} alt="" width="22" height="22" />
        <strong>Quarterdeck</strong>
        <button className="quiet icon-only" aria-label="Settings" popoverTarget="settings">
          <Icon name="more" />
        </button>
      </header>
      <Navigation
        views={views}
        current={route.view}
        isChatWaiting={isChatWaiting}
        pane={hasPane ? { isOpen: isPaneOpen, toggle: () => setPane(!isPaneOpen) } : undefined}
      />
      <main hidden={isChatView} tabIndex={-1}>
        {status.is_demo && <DemoBanner />}
        <Boundary
          key={route.view}
          hint="Check that the servers and the assistant are of the same version."
          retry={() => location.reload()}
        >
          {!isChatView && <CurrentView status={status} route={route} />}
        </Boundary>
      </main>
      <Toasts />
      <div
        className={isChatView ? 'chat-pane alone' : 'chat-pane'}
        hidden={!isChatView && !(hasPane && isPaneOpen)}
        tabIndex={-1}
      >
        <Chat status={status} onChange={readAgain} onWaiting={setChatWaiting} />
      </div>
      <footer id="settings" popover="auto">
        <Settings user={status.user} onHelp={showHelp} />
      </footer>
      <Confirmation />
      <MergeFollower />
      {showsHelp && <KeyHelp views={views} onClose={() => setShowsHelp(false)} />}
    </div>
  );
}
