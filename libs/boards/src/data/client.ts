import { QueryClient } from '@tanstack/react-query';

/** The service is usually on this machine, so the browser's "offline" says nothing about it. The next poll is the retry. */
export const createClient = (): QueryClient =>
  new QueryClient({
    defaultOptions: {
      queries: { networkMode: 'always', retry: false },
      mutations: { networkMode: 'always' },
    },
  });
