// Records a second of a sliding two-bone arm, with no daemon, and reads the file back.
// The file goes to $POSETAPE_OUT, or else to "takes". Exits with 0 if the hand is where it belongs.
#include <posetape.h>

#include <stdio.h>
#include <stdlib.h>

static posetape_result check(posetape_result result) {
    if (result < 0) {
        fprintf(stderr, "error %d: %s\n", (int)result, posetape_last_error());
        exit(1);
    }
    return result;
}

int main(void) {
    const posetape_take_info info = {.size = sizeof info, .name = "slide", .rate = {60, 1}};
    posetape_take take;
    check(posetape_take_open(&info, NULL, &take));

    const char *const names[] = {"shoulder", "hand"};
    const int32_t parents[] = {-1, 0};
    posetape_transform pose[] = {
        {{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}},
        {{0, 1, 0}, {0, 0, 0, 1}, {1, 1, 1}},
    };
    const posetape_subject_info arm = {.size = sizeof arm,
                                       .name = "arm",
                                       .bone_count = 2,
                                       .bone_names = names,
                                       .bone_parents = parents,
                                       .bone_rest = pose};
    posetape_subject subject;
    check(posetape_take_add_subject(take, &arm, &subject));

    for (unsigned frame = 0; frame <= 60; frame++) {
        pose[0].translation[0] = (float)frame / 60;
        check(posetape_take_begin_frame(take, frame / 60.0, frame));
        check(posetape_take_push(take, subject, pose, 2, NULL, 0, NULL));
    }

    const char *file;
    check(posetape_take_stop(take));
    while (check(posetape_take_wait(take, 1000, &file)) == POSETAPE_PENDING) {
        fputs("still writing\n", stderr);
    }
    puts(file);

    // Recorded in metres with Y up, and read in Unreal's centimetres with Z up.
    const posetape_sequence_options options = {.size = sizeof options,
                                               .convention = POSETAPE_CONVENTION_UNREAL};
    posetape_sequence sequence;
    check(posetape_sequence_open(file, &options, &sequence));
    posetape_pose sample = {.size = sizeof sample,
                            .space = POSETAPE_SPACE_WORLD,
                            .transforms = pose,
                            .transform_capacity = 2};
    check(posetape_sequence_sample(sequence, 0, 0.5, &sample));
    const float *hand = pose[1].translation;
    printf("at 0.5 s the hand is at (%g, %g, %g) cm\n", hand[0], hand[1], hand[2]);

    check(posetape_sequence_close(sequence));
    check(posetape_take_close(take));
    check(posetape_wait_for_all(10000));
    return hand[0] == 50 && hand[1] == 0 && hand[2] == 100 ? 0 : 1;
}
