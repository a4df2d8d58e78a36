import type { ReactNode } from 'react';

const PATHS = {
  inbox: 'M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5',
  sessions:
    'M6 8v8M6 4a2 2 0 100 4 2 2 0 000-4zM6 16a2 2 0 100 4 2 2 0 000-4zM18 5a2 2 0 100 4 2 2 0 000-4zM18 9c0 5-12 2-12 7',
  agents: 'M5 8h14v11H5zM12 8V4M9.5 12.5v2M14.5 12.5v2M2 12v3M22 12v3',
  processes: 'M3 12h4l3-7 4 14 3-7h4',
  todos: 'M4 4h16v16H4zM8.5 12l2.5 2.5 4.5-5',
  rules: 'M13 3L5 14h6l-1 7 9-11h-6z',
  chat: 'M4 5h16v11H10l-5 4v-4H4z',
  history: 'M4 12a8 8 0 108-8 8 8 0 00-6.5 3.4M5 3.5v4h4M12 8v4.5l3 1.5',
  close: 'M6 6l12 12M18 6L6 18',
  back: 'M14 6l-6 6 6 6',
  check: 'M5 12.5l4.5 4.5L19 7.5',
  more: 'M5 11.2a.8.8 0 10.1 0zM12 11.2a.8.8 0 10.1 0zM19 11.2a.8.8 0 10.1 0z',
  edit: 'M4 20l1-4L16.5 4.5l3 3L8 19zM14 7l3 3',
  plus: 'M12 5v14M5 12h14',
};

export function Icon({ name }: { name: keyof typeof PATHS }): ReactNode {
  return (
    <svg className="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
