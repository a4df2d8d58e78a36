import '../styles/index.js';
import './processes.css';

export { ProcessesBoard } from './board.js';
