import '../styles/index.js';
import './agents.css';

export { AgentsBoard } from './board.js';
