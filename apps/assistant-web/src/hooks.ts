import { useCallback, useEffect, useState } from 'react';
import { type ApiError, toError } from './api.js';

export interface Polled<T> {
  /** The last good reading, which stays while a later one fails. */
  value?: T;
  error?: ApiError;
  reload: () => void;
}

/** Reads now, then again and again while the page is visible. `read` must be stable. */
export function usePolled<T>(
  read: (signal: AbortSignal) => Promise<T>,
  everyMs: number,
  version = 0,
): Polled<T> {
  const [state, setState] = useState<Omit<Polled<T>, 'reload'>>({});
  const [round, setRound] = useState(0);
  const reload = useCallback(() => setRound((count) => count + 1), []);
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let timer: number | undefined;
    void read(signal)
      .then(
        (value) => signal.aborted || setState({ value }),
        (error: unknown) => signal.aborted || setState(({ value }) => ({ value, error: toError(error) })),
      )
      .then(() => {
        if (!signal.aborted) timer = setTimeout(() => document.hidden || reload(), everyMs);
      });
    document.addEventListener('visibilitychange', () => document.hidden || reload(), { signal });
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [read, everyMs, version, round, reload]);
  return { ...state, reload };
}

export interface Action {
  isBusy: boolean;
  error?: ApiError;
  /** Resolves to whether the work succeeded. */
  run: (work: () => Promise<unknown>) => Promise<boolean>;
}

export function useAction(afterwards?: () => void): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ isBusy: false });
  const run: Action['run'] = async (work) => {
    setState({ isBusy: true });
    const error = await work().then(() => undefined, toError);
    setState({ isBusy: false, error });
    afterwards?.();
    return error === undefined;
  };
  return { ...state, run };
}
