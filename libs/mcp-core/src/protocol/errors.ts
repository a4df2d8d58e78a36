import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import { type AppError, maskUrlPasswords, type Redactor, toAppError } from '@quarterdeck/base';

/** Outside a tool call the protocol has no envelope, so an AppError becomes one of its own errors. */
export async function withProtocolErrors<T>(
  redactor: Redactor,
  work: () => Promise<T> | T,
  data?: { uri: string },
): Promise<T> {
  try {
    return await work();
  } catch (thrown) {
    const error = toAppError(thrown);
    if (!error) throw thrown;
    const isCallers = ['invalid_input', 'not_found', 'ambiguous', 'forbidden'].includes(error.code);
    throw new ProtocolError(
      isCallers ? ProtocolErrorCode.InvalidParams : ProtocolErrorCode.InternalError,
      maskUrlPasswords(redactor.mask(`${error.message} ${error.hint}`)),
      // The protocol's own codes are too few to tell a missing setting from a backend that is down.
      data && redactor.maskFields({ ...data, ...error.toBody(), message: maskUrlPasswords(error.message) }),
    );
  }
}

/** The answer to a message that was refused unread. MCP's schema has no null id, so an unknown one is left out. */
export function refusalMessage({ code, reason, message, hint }: AppError, id?: unknown): object {
  const refused = code === 'internal' ? ProtocolErrorCode.InternalError : ProtocolErrorCode.InvalidRequest;
  return {
    jsonrpc: '2.0',
    ...((typeof id === 'string' || Number.isInteger(id)) && { id }),
    error: {
      code: reason === 'not_json' ? ProtocolErrorCode.ParseError : refused,
      message: `${message} ${hint}`,
    },
  };
}
