import type { OpeningCall } from './model/opening-call.js';
import type { Route } from './model/route.js';

export interface BoardProps {
  /** The name of the server whose tools the board calls. */
  server: string;
  route: Route;
  /** In a view, the successful call of the list tool that the view shows. */
  call?: OpeningCall;
}
