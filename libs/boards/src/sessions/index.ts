import '../styles/index.js';
import './sessions.css';

export { DiscardButton, ErrandButton, MergeButton } from './actions.js';
export { SessionsBoard } from './board.js';
export { Changes, ChangesReport, type SessionChanges } from './changes.js';
export { SessionActions, SessionDecisions } from './decisions.js';
export { MergeOutcome } from './merge-outcome.js';
export { MergeFollower, type Target } from './merges.js';
export { RequestForm } from './request.js';
export { ReviewButton } from './review.js';
export { StateBadge } from './state.js';
