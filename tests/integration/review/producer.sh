# Stands in for review.py: the same files, the same processes, and the same answers to signals.
# It makes two rounds of two calls. `--linger` keeps a fork of it alive, as there is one just before an exec.
echo "$*" >> "$HOME/launches"
for word; do
    case $word in
    --*) option=$word ;;
    *) case $option in
        --spec) spec=$word ;;
        --title) title=$word ;;
        --type) mode=$word ;;
        --degree) degree=$word ;;
        --source-dirs) sources=$word ;;
        --workspace) ws=$word ;;
        --arch-files) trackers="$trackers$word
" ;;
        esac ;;
    esac
done

say() {
    line="[$(date +%H:%M:%S)] $1"
    echo "$line" >> "$ws/progress.log"
    echo "$line"
}
trap 'say "REVIEW PAUSED: received SIGTERM — resume with --workspace"; exit 3' TERM

if [ -n "$ws" ]; then
    say "Resuming review: $ws"
    read -r call < "$ws/next-call"
else
    mkdir -p "$HOME/reviews/project"
    until ws=$HOME/reviews/project/$title-$(date +%Y%m%d-%H%M%S) && mkdir "$ws" 2> /dev/null; do sleep 0.2; done
    mkdir -p "$ws/responses" "$ws/agents/reviewer" "$ws/agents/implementor"
    printf %s "$mode" > "$ws/.mode"
    printf %s "$degree" > "$ws/.depth"
    printf %s "$spec" > "$ws/.spec-path"
    printf %s "$sources" > "$ws/.source-dirs"
    [ -z "$trackers" ] || printf %s "$trackers" > "$ws/.arch-files"
    echo "# Context" > "$ws/context.md"
    say "Review ($mode): $ws"
    call=1
fi
echo $$ > "$ws/producer.pid"
if [ "$option" = --linger ]; then
    (while [ -d "$ws" ]; do sleep 0.2; done) &
    echo $! > "$ws/fork.pid"
    wait
fi

ask() {
    echo "$call" > "$ws/next-call"
    say "  $1 (fresh session)..."
    prompt=$ws/agents/$2/.system-prompt.md
    cat "$ws/context.md" > "$prompt"
    # An agent that dies is replaced.
    until
        (cd "$ws" && exec sh "$HOME/agent.sh" "$mode" "$call" "$prompt") &
        wait $!
    do [ -d "$ws" ] || exit 1; done
    say "  $1 done (\$1.50)"
}

while [ "$call" -le 4 ]; do
    round=$(((call + 1) / 2))
    case $call in
    1 | 3)
        say "  ROUND $round"
        ask Reviewer reviewer
        printf '### R1-01: %s\n- **Raised:** Round 1\n- **Status:** OPEN\n- **Priority:** HIGH\n' \
            "A gap in $mode" > "$ws/tracker.md"
        ;;
    2)
        ask Implementor implementor
        say "EVENT: {\"type\": \"round_end\", \"dimension\": \"$mode\", \"round_number\": 1, \"cost\": 3.0}"
        ;;
    4) ask Implementor implementor ;;
    esac
    call=$((call + 1))
done
say "EVENT: {\"type\": \"dimension_done\", \"dimension\": \"$mode\", \"total_rounds\": 2, \"cost\": 6.0}"
say "REVIEW DONE"
