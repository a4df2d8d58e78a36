import '../styles/index.js';
import './todos.css';

export { TodosBoard } from './board.js';
export { type RowHandover, useHandover } from './use-handover.js';
