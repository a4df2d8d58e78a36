import type { ErrorEvent, ErrorType } from '@quarterdeck/assistant-wire';
import type { AppError, Redactor } from '@quarterdeck/base';
import { errorText } from '../errors.js';

const ERROR_TYPES: ErrorType[] = [
  'mcp_connection_error',
  'gemini_api_error',
  'timeout',
  'invalid_tool_arguments',
  'access_ended',
];

/** The error that ended a turn, as its stream carries it. Its `reason` names the `error_type`. */
export function toErrorEvent(error: AppError, redactor: Redactor): ErrorEvent {
  return {
    error_type: ERROR_TYPES.find((type) => type === error.reason) ?? 'tool_execution_failed',
    message: errorText(error, redactor),
    recoverable: error.retryable,
  };
}
