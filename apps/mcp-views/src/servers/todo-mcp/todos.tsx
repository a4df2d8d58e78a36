import { hrefOf } from '@quarterdeck/boards/model';
import { TodosBoard } from '@quarterdeck/boards/todos';
import { showView } from '../../show-view.js';

showView({ server: 'todo-mcp', start: () => hrefOf('todos'), Board: TodosBoard });
