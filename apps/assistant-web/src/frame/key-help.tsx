import { Dialog } from '@quarterdeck/boards';
import type { ReactNode } from 'react';
import type { ViewEntry } from './views.js';

export function KeyHelp({ views, onClose }: { views: ViewEntry[]; onClose: () => void }): ReactNode {
  const keys = [
    ['j', 'Next row'],
    ['k', 'Previous row'],
    ['Enter', 'Open the row'],
    ['Tab', 'The row’s buttons'],
    ['u', 'Back to the list'],
    ['/', 'Search'],
    ['Esc', 'Leave a field'],
    ['z', 'Undo'],
    ...views.map(({ key, label }) => [`g ${key}`, label]),
    ['g c', 'Chat'],
  ];
  return (
    <Dialog title="Keys" onClose={onClose}>
      <dl className="keys dialog-body">
        {keys.map(([key, meaning]) => (
          <div key={key}>
            <dt>
              {key!.split(' ').map((each) => (
                <kbd key={each}>{each}</kbd>
              ))}
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
      <div className="buttons">
        <button onClick={onClose}>Close</button>
      </div>
    </Dialog>
  );
}
