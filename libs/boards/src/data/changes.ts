import { useMutation, useQueryClient } from '@tanstack/react-query';
import { type ApiError, toError, type ToolReply } from '../model/reply.js';
import { toastProblem } from '../ui/toast.js';
import { callTool } from './calls.js';
import { ALL_SERVERS } from './polling.js';

export interface Change {
  /** Resolves to the reply, or to undefined after a failure. Either way the server's reads and the inbox are read again. */
  run: <Data>(tool: string, args: object) => Promise<ToolReply<Data> | undefined>;
  /** The same, but a failure is thrown as an `ApiError`, and is the caller's to show. */
  call: <Data>(tool: string, args: object) => Promise<ToolReply<Data>>;
  isBusy: boolean;
  /** The failure of the last call. */
  error?: ApiError;
  reset: () => void;
}

/** A failure becomes a toast, unless the caller `showsError` beside its form. */
export function useChange(server: string, { showsError = false } = {}): Change {
  const client = useQueryClient();
  const mutation = useMutation({
    mutationFn: ({ tool, args }: { tool: string; args: object }) => callTool(server, tool, args),
    // A call that failed may still have changed something.
    onSettled: () =>
      [server, ALL_SERVERS].forEach((name) => void client.invalidateQueries({ queryKey: [name] })),
  });
  const call = <Data>(tool: string, args: object): Promise<ToolReply<Data>> =>
    mutation.mutateAsync({ tool, args }) as Promise<ToolReply<Data>>;
  return {
    call,
    run: <Data>(tool: string, args: object) =>
      call<Data>(tool, args).catch((error: unknown) => void (showsError || toastProblem(error))),
    isBusy: mutation.isPending,
    error: mutation.error ? toError(mutation.error) : undefined,
    reset: mutation.reset,
  };
}
