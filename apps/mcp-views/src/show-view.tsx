import { createClient, createStore, navigate, type Platform, setPlatform, toast } from '@quarterdeck/boards';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { Bridge } from './bridge.js';
import { Frame, type ViewDefinition } from './frame.js';
import { pollWhileInUse } from './polling.js';
import './view.css';

/** A sandboxed frame has no storage, so drafts last as long as the view. */
function storageInMemory(): Platform['storage'] {
  const items = new Map<string, string>();
  return {
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => void items.set(key, value),
    removeItem: (key) => void items.delete(key),
  };
}

/** A link that the browser followed would load the client's own page into the frame. */
function followLinks(bridge: Bridge): void {
  addEventListener('click', (event) => {
    const href = (event.target as Element).closest('a')?.getAttribute('href');
    if (!href) return;
    event.preventDefault();
    if (href.startsWith('#')) return navigate(href);
    void bridge
      .openLink(href)
      .then((isOpen) => isOpen || toast({ text: `The client did not open ${href}`, tone: 'warning' }));
  });
}

/** All that a view's entry file does. */
export function showView({ start, ...view }: ViewDefinition): void {
  const bridge = new Bridge();
  const address = createStore('');
  setPlatform({ call: bridge.call, read: bridge.read, storage: storageInMemory(), address });
  followLinks(bridge);
  pollWhileInUse();
  createRoot(document.getElementById('root')!).render(
    <QueryClientProvider client={createClient()}>
      <Frame bridge={bridge} {...view} />
    </QueryClientProvider>,
  );
  void bridge.connect((call) => address.set(start(call)));
}
