// Compensated sums, which have twice the precision of `Real` and need no f64.
//
// The kernel declares `parameters.one`, and `workgroup_memory` with two vectors for each thread.

struct Sum {
    high: Vector,
    low: Vector,
}

// Shader compilers may reassociate, which would cancel the error term of a compensated sum. They
// cannot do so across a product with a factor that is unknown at compile time.
fn block_reassociation(value: Vector) -> Vector {
    return value * parameters.one;
}

// Knuth's two-sum.
fn add_term(sum: Sum, term: Vector) -> Sum {
    let high = block_reassociation(sum.high + term);
    let rounded_term = block_reassociation(high - sum.high);
    let rounded_sum = block_reassociation(high - rounded_term);
    let error = block_reassociation(sum.high - rounded_sum) + block_reassociation(term - rounded_term);
    return Sum(high, sum.low + error);
}

// Adds the sums of the threads that are congruent modulo `width`, along a fixed tree. The totals are
// returned to threads 0 to `width - 1`. `width` divides `WORKGROUP_SIZE`.
fn reduce_workgroup(thread_sum: Sum, thread: u32, width: u32) -> Sum {
    var sum = thread_sum;
    for (var count = WORKGROUP_SIZE / width; count > 1u; count = (count + 1u) / 2u) {
        workgroupBarrier();
        workgroup_memory[thread] = sum.high;
        workgroup_memory[WORKGROUP_SIZE + thread] = sum.low;
        workgroupBarrier();
        let other = thread + (count + 1u) / 2u * width;
        if other < count * width {
            sum = add_term(sum, workgroup_memory[other]);
            sum.low += workgroup_memory[WORKGROUP_SIZE + other];
        }
    }
    return sum;
}
